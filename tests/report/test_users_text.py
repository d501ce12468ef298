"""Markup, terminal escapes and TeX in texts, labels and file names stay text, in a browser and in a terminal."""

import csv
import io
import shutil
import xml.etree.ElementTree as ET
from contextlib import redirect_stderr, redirect_stdout

import pytest

import wordodds
from wordodds.cli.main import main

LABELS = {
    "billing": "<script>x()</script>",
    "fault": "$x$ $\\nope{$",
    "account": "\x1b[31m[red]",
    "delivery": '_"&lt;退款 مرحبا',
}
WORDS = "<img/src=x.png> </svg> {{7*7}} $y$ \x1b]0;title\x07 [/bold] \u202eeno"
NAME = "<b>$x$ \x1b[1m'.csv"


@pytest.fixture(scope="module")
def folder(messages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("users_text")
    with (folder / NAME).open("w", newline="", encoding="utf-8") as file:
        rows = [
            (f"{WORDS} " * (row % 2 or label == "fault") + text, LABELS[label])
            for row, (text, label) in enumerate(zip(*messages, strict=True))
        ]
        csv.writer(file).writerows([("text", "label"), *rows, (rows[1][0], LABELS["fault"])])
    return folder


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(scope="module")
def printed(folder):
    """What every command prints to a terminal. This also writes the reports and the plots."""
    data, model, terms = folder / NAME, folder / "model", ["--tokens", "whitespace"]
    commands = [
        ["train", data, "-o", model, *terms, "--report", folder / "train.html"],
        ["test", model, data, "--report", folder / "test.html", "--plots", folder, "--plot-format", "svg"],
        ["topics", data, *terms, "--max-doc-share", 1, "--report", folder / "topics.html"],
        ["inspect", data],
        ["vocabulary", data, *terms],
        ["explain", model],
        ["explain", model, WORDS],
        ["predict", model, data, "--only-label", WORDS],
    ]
    with redirect_stdout(Terminal()) as out, redirect_stderr(out):
        assert [main(list(map(str, words))) for words in commands] == [0] * 7 + [2]
    return out.getvalue()


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("no Chromium is installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


def opened(browser, path, **options):
    """A page, with a list of its console messages and requests."""
    page, events = browser.new_page(**options), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("request", lambda request: events.append(request.url))
    page.goto(path.as_uri())
    return page, events


def test_a_terminal_gets_no_command_from_the_data(printed):
    assert not any(command in printed for command in ("\x1b[31m[", "\x1b]0", "\x07", "\u202e", "\x1b[1m'"))
    assert all(text in printed for text in ("\\x1b[31m[red]", "[/bold]", "<b>$x$ \\x1b[1m'.csv"))


@pytest.mark.parametrize("name", ["train", "test", "topics"])
def test_a_report_loads_alone_and_keeps_text_as_text(browser, folder, printed, name):
    path = folder / f"{name}.html"
    page, events = opened(browser, path)
    assert events == [path.as_uri()]
    assert page.locator("script, img, iframe, [onerror], [src], a").count() == 0
    text = page.inner_text("body")
    assert "<b>$x$ \\x1b[1m" in page.inner_text("pre")
    assert all(part in text for part in ("<img/src=x.png>", "{{7*7}}", "$y$", "\\x1b]0;title\\x07"))
    assert not any(mark in text for mark in "\x1b\x07\u202e")
    if name != "topics":
        drawn = " ".join(page.locator("svg text").all_text_contents())
        for label in LABELS.values():
            assert label.replace("\x1b", "\\x1b") in text
            assert label.replace("\x1b", "\\x1b") in drawn


@pytest.mark.parametrize("name", ["train", "topics"])
def test_a_report_fits_a_phone_without_javascript(browser, folder, printed, name):
    page, _ = opened(
        browser, folder / f"{name}.html", java_script_enabled=False, viewport={"width": 360, "height": 700}
    )
    assert page.locator("h1").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_svg_files_are_well_formed(folder, printed):
    texts = {"".join(ET.parse(path).getroot().itertext()) for path in folder.glob("*.svg")}
    assert sum(LABELS["fault"] in text for text in texts) >= 5


def test_results_show_themselves_in_a_notebook(browser, folder):
    corpus = wordodds.read(folder / NAME)
    data, model = (corpus.texts, corpus.labels), wordodds.Classifier("multinomial")
    results = [
        wordodds.evaluate(model, *data),
        model.fit(*data).explain(WORDS, LABELS["billing"]),
        wordodds.find_topics(*data),
        wordodds.check_data(*data),
    ]
    path = folder / "notebook.html"
    path.write_text(
        '<meta charset="utf-8"><link rel="icon" href="data:,">'
        + "".join(result._repr_html_() for result in results),
        "utf-8",
    )
    page, events = opened(browser, path)
    assert events == [path.as_uri()]
    assert page.locator("script, img").count() == 0
    cells = page.locator("div.wordodds").all_inner_texts()
    marked = [*LABELS.values(), "<img/src=x.png>"]
    assert [any(text in cell for text in marked) for cell in cells] == [True] * 4
    assert not any("\x1b" in repr(result) for result in results)
