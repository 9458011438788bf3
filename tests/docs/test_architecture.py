"""The contributors' page names files and classes, which move and get new names."""

import re

from support import ROOT
from support.manual import PAGES

PAGE = PAGES["architecture.md"].read_text(encoding="utf-8")


def test_every_path_that_it_names_exists():
    paths = re.findall(r"`((?:[\w-]+/)+[\w.]*|\w+\.toml)`", PAGE)
    assert len(paths) > 50
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_each_class_is_in_the_file_that_follows_its_name():
    placed = re.findall(r"`([A-Z]\w+)[\w.]*` \(`([\w/]+\.py)`\)", PAGE)
    assert len(placed) >= 5
    for name, path in placed:
        assert re.search(rf"(?m)^class {name}\b", (ROOT / path).read_text(encoding="utf-8")), name
