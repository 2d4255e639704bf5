"""Prints the size of a page of export-page, and the CPU time in which Chromium predicts and redraws it.

python3 bench/page_redraw.py explore.html
"""

import sys
import tempfile
from pathlib import Path

from processes import ROOT

sys.path.append(str(ROOT / "interop"))
from browser import Browser

REDRAWS = 100
SWEPT = "new Promise(done => setInterval(() => swept.some(p => p.isStale) || done(), 50))"
# Reading a pixel makes the browser paint a canvas at once.
DRAG = f"""for (let i = 0; i < {REDRAWS}; i++) {{
  set(swept[0], valueAt(swept[0], i / {REDRAWS}));
  redraw();
  for (const canvas of inSight) canvas.getContext("2d").getImageData(0, 0, 1, 1);
}}"""


def thread_seconds(browser: Browser) -> float:
    metrics = browser.call("Performance.getMetrics")["metrics"]
    return float(next(m["value"] for m in metrics if m["name"] == "ThreadTime"))


def main() -> None:
    page = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(Path(profile))
        browser.open(page.as_uri(), 1280, 950)
        browser.run(SWEPT)
        browser.call("Performance.enable")
        start = thread_seconds(browser)
        browser.run(DRAG)
        milliseconds = 1000 * (thread_seconds(browser) - start) / REDRAWS
        browser.close()
    print(f"{page.stat().st_size / 1e6:.2f} MB, {milliseconds:.1f} ms a redraw")


if __name__ == "__main__":
    main()
