"""The contacts that the plugin repository wants come from whoever builds the ZIP."""

import configparser
import subprocess
import sys
import zipfile

from support.pictures import ROOT


def build(folder, *options):
    command = [sys.executable, ROOT / "scripts" / "build_zip.py", folder, *options]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    with zipfile.ZipFile(ended.stdout.strip()) as archive:
        metadata = configparser.ConfigParser()
        metadata.read_string(archive.read("geotoon/metadata.txt").decode())
    return metadata["general"], ended.stderr


def test_missing_contacts_are_named_and_not_invented(tmp_path):
    metadata, said = build(tmp_path, "--email", "a@example.org")
    assert said.endswith("make zip TRACKER=... REPOSITORY=... HOMEPAGE=...\n")
    assert (metadata["email"], "tracker" in metadata) == ("a@example.org", False)


def test_with_every_contact_nothing_is_missing(tmp_path):
    given = {
        name: f"https://example.org/a%20b/{name}" for name in ("tracker", "repository", "homepage")
    }
    metadata, said = build(
        tmp_path, "--email=a@example.org", *(f"--{k}={v}" for k, v in given.items())
    )
    assert (said, {name: metadata[name] for name in given}) == ("", given)
