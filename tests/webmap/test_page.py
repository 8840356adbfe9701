"""The page, in headless Chromium, from a server on loopback."""

import io
import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rasterio import Affine
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from support.rasters import write

RED, BLUE = (200, 40, 40), (40, 40, 200)
MARKUP = """</title><img src=x onerror="document.title='run'"> $name {z} & 浪江"""
QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"


@pytest.fixture(scope="module")
def browser():
    programs = [shutil.which(name) for name in ("chromium", "chromedriver")]
    if None in programs:
        pytest.skip("they need chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = programs[0]
    for flag in ("--headless", "--disable-gpu", "--window-size=800,700", *QUIET.split()):
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(programs[1])) as driver:
        yield driver


@pytest.fixture
def host(tmp_path):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def site(copy_tiles, plain, tmp_path):
    """A blue cartoon of a red picture."""
    plain.function = lambda tile: np.full_like(tile.pixels[..., :3], BLUE)
    place = {"crs": "EPSG:3857", "transform": Affine(0.6, 0, 1e6, 0, -0.6, 6e6)}
    source = write(tmp_path / "red.tif", np.full((900, 1100, 3), RED, np.uint8), place=place)
    return partial(copy_tiles, source, tmp_path / "a folder", "16-18", nodata="none")


def cartoon_share(browser):
    """The share of a row of the window that is blue, once all of it is red or blue."""

    def measured(_):
        shot = Image.open(io.BytesIO(browser.get_screenshot_as_png())).convert("RGB")
        row = np.asarray(shot, int)[shot.height // 3]
        blue, red = ((np.abs(row - colour).max(1) < 8).mean() for colour in (BLUE, RED))
        return [blue] if blue + red > 0.97 else None

    return WebDriverWait(browser, 30, 0.1).until(measured)[0]


def test_the_curtain_parts_cartoon_and_original(browser, host, site):
    site(title=MARKUP, credit=MARKUP)
    browser.get(host + "a%20folder/")
    assert cartoon_share(browser) == pytest.approx(0.66, abs=0.02)
    if folder := os.environ.get("GEOTOON_TEST_SHOTS"):
        browser.save_screenshot(str(Path(folder, "web-page.png")))
    handle, width = (
        browser.find_element("id", "handle"),
        browser.execute_script("return innerWidth"),
    )
    ActionChains(browser).drag_and_drop_by_offset(handle, -round(0.4 * width), 0).perform()
    assert cartoon_share(browser) == pytest.approx(0.26, abs=0.02)
    handle.send_keys(Keys.ARROW_RIGHT * 2)
    assert cartoon_share(browser) == pytest.approx(0.36, abs=0.02)

    pan = ActionChains(browser).click_and_hold(browser.find_element("id", "map"))
    pan.move_by_offset(30, 0).move_by_offset(30, 0).pause(0.2).release().perform()
    WebDriverWait(browser, 10).until(lambda _: "#18/47.35" in browser.current_url)
    assert cartoon_share(browser) == pytest.approx(0.36, abs=0.02)
    browser.find_element("class name", "leaflet-control-zoom-out").click()
    WebDriverWait(browser, 10).until(lambda _: "#17/" in browser.current_url)

    texts = [browser.find_element("css selector", name).text for name in ("h1", "#credits")]
    assert [browser.title, *texts] == [MARKUP] * 3
    fetched = browser.execute_script("return performance.getEntries().map(entry => entry.name)")
    urls = [name for name in fetched if "://" in name]
    assert any("/17/" in url for url in urls)
    assert all(url.startswith(host + "a%20folder/") for url in urls)
    assert not browser.get_log("browser")


def test_without_the_original_it_has_no_curtain_and_opens_from_disk(browser, site):
    browser.get((site(original=False, format="webp").path / "index.html").as_uri())
    assert cartoon_share(browser) == 1
    assert not browser.find_element("id", "curtain").is_displayed()
