"""A designer's file through the menu and the task."""

from qgis.PyQt.QtWidgets import QFileDialog

from support.designs import layers, pdf_layers, texts


def test_the_sample_town_is_saved_in_both_formats(desktop, tmp_path, monkeypatch):
    def save(file, kind):
        def choose(parent, title, usual, kinds):
            return str(file), kinds.split(";;")[kind]

        monkeypatch.setattr(QFileDialog, "getSaveFileName", choose)
        desktop.iface.messageBar().clearWidgets()
        desktop.click("design")
        desktop.wait_until(lambda: any(text.startswith("Saved") for text in desktop.messages()))

    desktop.use_default_style()
    desktop.click("sample_town")
    desktop.redraw()
    save(tmp_path / "town.svg", kind=1)
    desktop.screenshot("design")
    found = list(layers(tmp_path / "town.svg"))
    assert {"Ground", "Water", "Roads", "Trees", "Roofs", "Names"} <= set(found)
    assert len(texts(tmp_path / "town.svg")) > 3
    save(tmp_path / "town", kind=1)
    assert pdf_layers(tmp_path / "town.pdf") == found


def test_a_diffusion_style_is_said_to_be_pixels(desktop):
    from geotoon.stylize.styles import load_style

    desktop.add_raster()
    desktop.click("dock")
    desktop.controller.state.set_style(load_style("cute-cartoon"))
    desktop.click("design")
    assert any("pixels, not shapes" in text for text in desktop.messages())
