"""Uses an HTML report in Chromium as its reader would. Usage: use_report.py SCENARIO REPORT.html"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

# The texts whose contrast with what lies behind them is below WCAG's AA.
FAINT = """() => {
  const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const light = (colours) => {
    for (const colour of ["white", ...colours]) {
      Object.assign(pen, { fillStyle: colour }).fillRect(0, 0, 1, 1);
    }
    const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((c) => linear(c / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const fill = (e) => getComputedStyle(e).backgroundColor;
  const behind = (e) => (e ? [...behind(e.parentElement), fill(e)] : []);
  const hasText = (e) => [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim());
  return [...document.querySelectorAll("main *")].filter(hasText).filter((e) => {
    const style = getComputedStyle(e);
    const [back, front] = [light(behind(e)), light([e.ownerSVGElement ? style.fill : style.color])];
    return Math.max(back / front, front / back) < 4.5;
  }).map((e) => e.textContent);
}"""


def has_focus(page):
    return page.evaluate("document.activeElement !== document.body")


def getting_about(page):
    names, shown = page.locator(".case .name"), page.locator("#shown")
    filters = page.locator("#filters")
    assert page.title() == "2 new failures: 2 failed, 1 error, 1 known failure, 10,001 passed"
    expect(page.locator("#tested")).to_contain_text("tool 1")
    expect(page.locator("#facts")).to_contain_text("UTC")
    expect(page.locator(".case").first.locator(".change")).to_have_text("new")
    assert names.count() < 100 and page.locator("img").count() == 0

    filters.get_by_role("button", name="Failed").click()
    filters.get_by_role("button", name="Error").click()
    expect(shown).to_have_text("3 of 10,005 cases")
    expect(filters.get_by_role("button", name="New failure")).to_have_text("New failure2")
    filters.get_by_role("button", name="Ran").click()
    expect(names).to_have_text(["absent", "noisy"])
    page.reload()
    expect(names).to_have_text(["absent", "noisy"])
    page.go_back()
    expect(names).to_have_count(3)

    page.get_by_role("link", name="Show all cases").click()
    expect(shown).to_be_focused()
    page.get_by_role("button", name="Show more").last.press("Enter")
    assert has_focus(page) and names.count() > 200
    for text, name in [("[a=7, b=42]", "many [a=7, b=42]"), ("off by one", "known")]:
        page.locator("#search").fill("")
        page.locator("#search").press_sequentially(text)
        expect(names).to_have_text([name])
    page.get_by_role("link", name="Link to this case").click()
    page.reload()
    expect(page.locator(".body")).to_contain_text("tool 1: copy")
    page.go_back()
    expect(page.locator("#search")).to_have_value("off by one")

    page.get_by_role("link", name="Show all cases").click()
    page.locator("#order").select_option("time")
    expect(names.first).to_have_text("noisy")


def differences(page):
    groups = page.locator(".group summary")
    expect(groups).to_have_text(["_cell 1 changed", "_exptl 129 added"])
    expect(page.locator(".values tr").nth(1)).to_contain_text("s.u.")
    expect(page.locator(".source mark").first).to_have_text("ref.cif")
    page.get_by_label("Search these rows").first.press_sequentially("extra_128")
    expect(page.locator(".differences").first.locator("tbody tr")).to_have_count(1)

    picture = page.locator("canvas")
    assert "At fault: O1." in picture.get_attribute("aria-label")
    views = [picture.screenshot()]
    picture.press("ArrowRight")
    views.append(picture.screenshot())
    picture.drag_to(picture, target_position={"x": 20, "y": 20})
    views.append(picture.screenshot())
    assert len(set(views)) == 3

    page.locator("#search").fill("10.0 s.u. suite.yaml:11")
    expect(page.locator(".case .name")).to_have_text(["b"])


def sbml(page):
    page.locator("#map a").nth(1).click()
    expect(page.locator(".case .name")).to_have_text(["00002"])
    page.locator("#map a").nth(1).press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.locator(".case .name")).to_have_text(["00001"])
    expect(page.locator(".body")).to_contain_text("(Levels")
    first = page.locator(".evidence svg").first
    assert page.locator("path.delivered").count() == 4
    assert first.locator(".miss").count() == 3 and first.locator(".outside").count() == 3
    expect(page.locator(".values tbody tr")).to_have_count(4)
    expect(page.locator("#legend")).to_contain_text("1 unsupported")

    tags = page.locator("#tags tbody tr")
    expect(tags.first).to_contain_text("100.0%")
    page.get_by_role("button", name="Failure rate").click()
    expect(tags.first.locator("td").nth(1)).to_have_text("0.0%")
    expect(page.get_by_role("button", name="Failure rate")).to_be_focused()
    page.locator("#tags").get_by_role("button", name="Concentration").click()
    expect(page.locator(".case .name")).to_have_text(["00002"])


def main():
    scenario = {f.__name__: f for f in (getting_about, differences, sbml)}[sys.argv[1]]
    address = Path(sys.argv[2]).resolve().as_uri()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        troubles = []
        page.on("pageerror", lambda error: troubles.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith(address) or troubles.append(sent.url))
        page.set_default_timeout(120_000)
        expect.set_options(timeout=60_000)
        page.goto(address)
        assert not troubles, troubles
        scenario(page)
        page.goto(address)
        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(FAINT) == [], page.evaluate(FAINT)
        assert not troubles, troubles


main()
