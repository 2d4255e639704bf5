"""Drives a headless Chromium through the DevTools protocol, over a pipe."""

import base64
import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
]


class Browser:
    """One tab. A script error or a refused resource on its page fails the next call."""

    def __init__(self, profile: Path) -> None:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium")
        assert program, "install Chromium, or set CHROMIUM to its path"
        flags = [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        # Chromium reads commands from descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread = b""
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        self.process.communicate(timeout=30)  # it ends when its pipe does

    def receive(self) -> dict[str, Any]:
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        assert "error" not in message, message
        assert message.get("method") != "Runtime.exceptionThrown", message
        assert message.get("params", {}).get("entry", {}).get("level") != "error", message
        return message

    def call(self, method: str, **params: object) -> dict[str, Any]:
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode())
        self.process.stdin.write(b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self.receive()):
            pass
        return message["result"]

    def run(self, script: str) -> Any:
        """Returns the value of a script, or of the promise that it gives."""
        result = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def open(self, url: str, width: int = 1280, height: int = 800) -> None:
        phone = width < 500
        scale = 2 if phone else 1
        self.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=scale, mobile=phone
        )
        self.call("Page.navigate", url=url)
        while self.receive().get("method") != "Page.loadEventFired":
            pass
        self.settle()

    def settle(self) -> None:
        """Waits until the page has drawn."""
        self.run("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def drag(self, selector: str, start: float, end: float) -> None:
        """Drags the mouse between two shares of an element's width."""
        box = self.run(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")
        for kind, share in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            x, y = box["x"] + share * box["width"], box["y"] + box["height"] / 2
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", buttons=1, clickCount=1)
        self.settle()

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
