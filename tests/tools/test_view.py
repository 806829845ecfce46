"""The HTML page, driven in headless Chromium as a student would use it, and the Graphviz forms."""

import html
import json
import os
import re
import sys

import pytest

from tools.harness.process import run
from tools.harness.targets import ROOT

PROGRAM = """\
int twice(int x) { return x + x; }
int main() {
    int a = getint(), b = getint(), c = getint(), best = 0;
    if (a > b) {
        best = twice(a);
        putint(best);
    }
    putint(best);
    putint(a * b);
    return a + b + c;
}
"""

# Added to the page. A scenario's result, or its error, ends up in <pre id="result">.
DRIVER = """<script>
const press = (...keys) => keys.forEach((key) =>
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true})));
const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
const click = (selector, text) =>
  [...document.querySelectorAll(selector)].find((e) => e.textContent.includes(text)).click();
let outcome;
try { outcome = (() => { %s })(); } catch (error) { outcome = {error: error.stack}; }
document.body.replaceChildren(Object.assign(document.createElement("pre"),
  {id: "result", textContent: JSON.stringify(outcome)}));
</script>"""


@pytest.fixture
def browse(weft, require, tmp_path):
    def play(scenario, *options, program=PROGRAM, name="a.sy", page=None):
        (tmp_path / name).write_text(program)
        page = page or weft("--emit=html", "-w", *options, tmp_path / name).checked().stdout
        assert not re.search(r"<(script|link|img)[^>]*(src|href)=", page)
        (tmp_path / "page.html").write_text(page + DRIVER % scenario)
        shown = run([
            require("chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            *(["--no-sandbox"] if os.geteuid() == 0 else []), "--window-size=1500,1200",
            f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", tmp_path / "page.html",
        ]).checked().stdout
        outcome = json.loads(html.unescape(re.search('<pre id="result">(.*)</pre>', shown)[1]))
        assert "error" not in outcome, outcome["error"]
        return outcome
    return play


def test_a_profile_opens_on_the_hottest_instruction(browse, tmp_path):
    (tmp_path / "hot.sy").write_text("""int unused() { return 1; }
        int main() {
            int i = 0, x = getint() + 7;
            while (i < 5000) {
                x = 1000000 / x + 3;
                i = i + 1;
            }
            return x;
        }""")
    run([sys.executable, "-m", "tools.profiler", tmp_path / "hot.sy",
         f"--html={tmp_path / 'hot.html'}"], cwd=ROOT).checked()
    seen = browse('return {code: texts("#code .cursor"), source: texts("#source .selected")};',
                  page=(tmp_path / "hot.html").read_text())
    assert re.match(r"\d\d\.\d%.*divw", seen["code"][0])
    assert re.match(r"\d\d\.\d%5 +x = 1000000", seen["source"][0])


def test_why_is_there_a_phi_and_why_was_this_spilled(browse):
    seen = browse("""
        press("]", "p");
        const phi = {why: texts("#why")[0], stage: texts("#stage-name")[0],
                     graph: texts("#graph text"),
                     added: texts("#code .added"), removed: texts("#code .removed")};
        click("#why button", "if.then");
        const frontier = texts("#graph .frontier");
        press("s");
        return {...phi, frontier, spill: texts("#why")[0],
                chart: texts("#intervals .selected .segment")};
    """, "--passes=mem2reg", "--minimum-registers")
    assert seen["stage"] == "mem2reg" and "φ best" in seen["graph"]
    assert "if.then assigns it (line 5)" in seen["why"] and "line 8 reads" in seen["why"]
    assert any("phi" in line for line in seen["added"])
    assert any("alloca" in line for line in seen["removed"])
    assert seen["frontier"] == ["if.endφ best"]
    assert "in no register" in seen["spill"] and "because" in seen["spill"]
    assert "spilled" in seen["chart"]


def test_a_source_line_is_highlighted_at_every_stage(browse):
    seen = browse("""
        click("#source .row", "a * b");
        const stages = texts("#stages button").map(() => {
            const shown = [texts("#stage-name")[0], texts("#code .selected").join()];
            press("ArrowRight");
            return shown;
        });
        return {stages};
    """, "-O1")["stages"]
    assert [seen[0][0], seen[1][0], seen[-1][0]] == ["alloca IR", "mem2reg", "assembly"]
    assert all("mul" in selected for _, selected in seen)


def test_users_text_stays_text(browse):
    comment = "// </script><img alt=x> <!-- \\ \" & 注释"
    seen = browse("""return {source: texts("#source .row")[0], path: texts("#path")[0],
                             images: document.images.length};""",
                  program=f"{comment}\n{PROGRAM}", name="<b>&amp;.sy")
    assert seen["source"] == "1" + comment
    assert seen["path"].endswith("<b>&amp;.sy") and seen["images"] == 0


def test_a_large_function_draws_only_what_is_in_view(browse):
    body = "".join(f"if (x == {i}) putint(x * {i});\n" for i in range(2000))
    seen = browse("""press("End");
        return {elements: document.querySelectorAll("*").length, cursor: texts("#code .cursor")[0],
                title: texts("#diagram-title")[0]};""",
                  program=f"int main() {{ int x = getint();\n{body}return 0; }}")
    assert "ret i32 0" in seen["cursor"] and "of 4001 blocks" in seen["title"]
    assert seen["elements"] < 3000


def drawn(weft, require, form, path):
    """The labels of the nodes, and the edges between their first lines, as Graphviz reads them."""
    dot = weft(f"--emit={form}", path).checked().stdout
    graph = json.loads(run([require("dot"), "-Tjson0"], dot).checked().stdout)
    labels = {node["_gvid"]: node["label"] for node in graph["objects"]}
    title = {key: re.split(r":?\\[ln]", label)[0] for key, label in labels.items()}
    edges = {(title[edge["tail"]], title[edge["head"]], edge.get("label") or edge.get("style"))
             for edge in graph.get("edges", [])}
    return list(labels.values()), edges


def test_graphviz(weft, require, tmp_path):
    (tmp_path / "a.sy").write_text(PROGRAM)
    assert drawn(weft, require, "cfg", tmp_path / "a.sy")[1] == {
        ("entry", "if.then", "true"), ("entry", "if.end", "false"), ("if.then", "if.end", None)}
    labels, edges = drawn(weft, require, "domtree", tmp_path / "a.sy")
    assert "if.then\\nfrontier: if.end" in labels
    assert edges == {
        ("entry", "if.then", None), ("entry", "if.end", None), ("if.then", "if.end", "dashed")}


def test_graphviz_quotes_names(weft, require, tmp_path):
    (tmp_path / "a.ll").write_text(
        'define void @"a\\22]; x -> y; //"() {\n"b\\5C\\22":\nret void }')
    labels, edges = drawn(weft, require, "cfg", tmp_path / "a.ll")
    assert len(labels) == 2 and not edges
