import json
import os
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

import netensemble as ne
from netensemble.ensemble.demo import brain_shaped

PLACES = brain_shaped(24)
QUICK = {"networks": 300, "replicates": 20, "progress": False}
NAMES = [
    "<script>document.title='ran'</script>",
    '"><img src=x onerror=alert(1)> & $\\frac{$ {{ 7*7 }}',
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def grown(replicates):
    model = {"rule": "matching", "eta": -2, "gamma": 0.3, "n_edges": 70}
    return ne.generate(
        coordinates=PLACES, replicates=replicates, tag="planted", **model
    ).adjacency.values


def study(observed, **model):
    model = {"rule": ["matching", "spatial"], "eta": [-4, -2, 0], "gamma": [0, 0.5]} | model
    return {"data": {"observed": observed, "coordinates": PLACES}, "model": model}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    ne.run(study(dict(zip(NAMES, grown(2), strict=True))), folder / "s.zarr", progress=False)
    return ne.report(folder / "s.zarr", folder / "s.html", **QUICK)


def test_chromium_shows_markup_in_names_as_text_and_fetches_nothing(page, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("install Chromium, and put it on PATH")
    # A page that frames the report can look into it, and say what the browser made of it.
    frame = page.with_name("frame.html")
    frame.write_text(
        """<iframe src="s.html" onload="
        const page = this.contentDocument;
        document.body.textContent = JSON.stringify({
            title: page.title,
            scripts: page.scripts.length,
            drawn: [...page.images].map(image => image.naturalWidth > 0),
            cells: [...page.querySelectorAll('details td:first-child')].map(td => td.textContent),
            fetched: this.contentWindow.performance.getEntriesByType('resource').length,
        })"></iframe>"""
    )
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom
        --disable-background-networking --disable-component-update --allow-file-access-from-files"""
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags.split(), f"--user-data-dir={tmp_path}", frame.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, text=True, timeout=120).stdout
    assert json.loads("".join(Page(dom).texts)) == {
        "title": "Fit of generative models",
        "scripts": 0,
        "drawn": [True] * 4,
        "cells": NAMES * 2,
        "fetched": 0,
    }


def test_the_page_stands_alone_and_has_every_section(page):
    parsed = Page(page.read_text("utf-8"))
    links = [attrs[key] for _, attrs in parsed.tags for key in ("src", "href") if key in attrs]
    assert all(link.startswith(("data:", "#")) for link in links)
    sections = {"Ranking", "Landscapes", "Parameters", "Distributions", "Methods"}
    assert sections | {"Correlations and edge recovery", *NAMES} <= set(parsed.texts)
    assert {"model.offset", "score.ks", "-4.0, -2.0, 0.0"} <= set(parsed.texts)
    assert f"netensemble {ne.__version__}, python" in "".join(parsed.texts)


def test_a_report_replaces_only_a_report(page, tmp_path):
    store, notes = page.with_suffix(".zarr"), tmp_path / "notes.html"
    ne.report(store, page, **QUICK)
    notes.write_text("mine")
    with pytest.raises(ne.InputError, match="exists already"):
        ne.report(store, notes, **QUICK)
    assert notes.read_text() == "mine"


def test_one_network_in_memory_with_dollars_in_a_rules_name(tmp_path):
    def rule(adjacency):
        return adjacency @ adjacency

    rule.__name__ = "$\\frac{$<b>"
    result = ne.run(study(grown(1)[0], rule=[rule], eta=-2, gamma=0.3), progress=False)
    path = ne.report(result, tmp_path / "one.html", functions=[rule], **QUICK)
    assert rule.__name__ in Page(path.read_text("utf-8")).texts


def test_a_cohorts_search_is_reported(tmp_path):
    result = ne.run(study(grown(2)) | {"search": {"rounds": 2, "points": 20}}, progress=False)
    text = ne.report(result, tmp_path / "search.html", **QUICK).read_text("utf-8")
    assert "Voronoi" in text
    assert text.count("<img") == 4


def test_a_classification_is_reported(tmp_path):
    classified = ne.classify(grown(1)[0], replicates=20, store=tmp_path / "c.zarr", progress=False)
    parsed = Page(ne.report(tmp_path / "c.zarr", tmp_path / "c.html").read_text("utf-8"))
    assert {classified.attrs["summary"], "Projection", "Methods", "mean_clustering"} <= set(
        parsed.texts
    )
