"""How far the page's response times are from the true ones, on a slow network.

The reference is outside the browser, like a photodiode and a robot's finger. Chromium runs in a
window on a virtual X screen. This program watches that screen's pixels until both pictures are
there, waits a scripted time, and presses a key or the mouse through the X server.

    python benchmarks/page_timing.py [--answers 200]     # needs chromium and Xvfb, so Linux
"""

import ctypes
import io
import mmap
import os
import shutil
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import sync_playwright

import prefbandit as pb
from prefbandit_client import Page, connect
from prefbandit_server.run import running_server

WIDTH, HEIGHT = 1280, 900
# The middles of the two options, give or take the browser's toolbar.
SPOTS = ((380, 480), (900, 480))
NETWORK = {"offline": False, "latency": 300, "downloadThroughput": 500_000, "uploadThroughput": -1}
ARROW_KEYS = (0xFF51, 0xFF53)
PATIENCE_SECONDS = 60


class Screen:
    """A virtual display: its pixels, its keyboard and its mouse."""

    def __init__(self, name: str, framebuffer: Path) -> None:
        self.name = name
        with framebuffer.open("rb") as file:
            self._memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        # An XWD file: a header of 32-bit fields, 12 bytes per colour of its map, then the pixels.
        header = struct.unpack(">20I", self._memory[:80])
        self._start, self._row_bytes = header[0] + 12 * header[19], header[12]
        self._x11, self._xtest = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
        self._x11.XOpenDisplay.restype = ctypes.c_void_p
        self._display = ctypes.c_void_p(self._x11.XOpenDisplay(name.encode()))

    def wait_for_pictures(self, shown: bool) -> float:
        """The moment at which both spots are green, or no longer are."""
        deadline = time.perf_counter() + PATIENCE_SECONDS
        while all(map(self._is_green, SPOTS)) != shown:
            if time.perf_counter() > deadline:
                raise click.ClickException("the screen did not change")
            time.sleep(0.0005)
        return time.perf_counter()

    def point_at(self, side: int) -> None:
        x, y = SPOTS[side]
        # Below the spot, which the pointer would cover.
        self._xtest.XTestFakeMotionEvent(self._display, -1, x, y + 60, 0)
        self._x11.XFlush(self._display)

    def press(self, device: str, side: int) -> float:
        """Presses, holds as long as a finger would, and returns the moment of the press."""
        key = self._x11.XKeysymToKeycode(self._display, ctypes.c_ulong(ARROW_KEYS[side])) & 0xFF
        send, code = {
            "keyboard": (self._xtest.XTestFakeKeyEvent, key),
            "mouse": (self._xtest.XTestFakeButtonEvent, 1),
        }[device]
        send(self._display, code, True, 0)
        pressed = time.perf_counter()
        self._x11.XFlush(self._display)
        time.sleep(0.08)
        send(self._display, code, False, 0)
        self._x11.XFlush(self._display)
        return pressed

    def _is_green(self, spot: tuple[int, int]) -> bool:
        at = self._start + spot[1] * self._row_bytes + 4 * spot[0]
        blue, green, red = self._memory[at : at + 3]
        return green > 150 and red < 100 and blue < 100


@contextmanager
def virtual_screen() -> Iterator[Screen]:
    with TemporaryDirectory() as folder:
        size = f"{WIDTH}x{HEIGHT}x24"
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", size, "-fbdir", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as xvfb:
            try:
                assert xvfb.stdout is not None
                yield Screen(f":{xvfb.stdout.readline().strip()}", Path(folder, "Xvfb_screen0"))
            finally:
                xvfb.terminate()


def photograph(rng: np.random.Generator) -> bytes:
    """Three green megapixels, with enough grain to weigh about 300 kB."""
    grain = rng.integers(-25, 25, (300, 400, 3)) + np.array([40, 200, 40])
    file = io.BytesIO()
    Image.fromarray(grain.astype(np.uint8)).resize((2000, 1500)).save(file, "JPEG", quality=70)
    return file.getvalue()


def answer_by_script(url: str, answers: int, rng: np.random.Generator) -> pd.DataFrame:
    rows = []
    with virtual_screen() as screen, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            headless=False,
            env={**os.environ, "DISPLAY": screen.name},
            args=[f"--window-size={WIDTH},{HEIGHT}", "--window-position=0,0", "--disable-gpu"],
        )
        page = browser.new_page(no_viewport=True)
        devtools = page.context.new_cdp_session(page)
        devtools.send("Network.enable")
        devtools.send("Network.emulateNetworkConditions", NETWORK)
        page.goto(url)
        screen.point_at(0)
        page.get_by_role("button", name="Start").click()
        pressed = time.perf_counter()
        for number in range(answers):
            device, side = ("keyboard", "mouse")[number % 2], int(rng.integers(2))
            shown = screen.wait_for_pictures(True)
            wait = shown - pressed
            screen.point_at(side)
            time.sleep(rng.uniform(0.3, 0.9))
            pressed = screen.press(device, side)
            rows.append((device, ("left", "right")[side], pressed - shown, wait))
            screen.wait_for_pictures(False)
        page.get_by_role("heading", name="Thank you").wait_for()
        browser.close()
    return pd.DataFrame(rows, columns=["device", "choice", "seconds", "wait"])


@click.command(help=__doc__)
@click.option("--answers", default=200, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(answers: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    items = [pb.Item(f"picture {n}", image=photograph(rng)) for n in range(2 * answers)]
    with running_server() as server, connect(server.address, server.token) as service:
        # Ranking this many items keeps bringing pictures that the page has yet to download.
        page = Page(answers_per_respondent=0)
        study = service.create_study(items, top="all", max_answers=answers, page=page)
        truth = answer_by_script(study.respondent_url, answers, rng)
        recorded = study.answers()
    if list(recorded.choice) != list(truth.choice) or recorded.seconds.isna().any():
        raise click.ClickException("the recorded answers are not the scripted ones")

    errors = 1000 * (recorded.seconds - truth.seconds)
    groups = {"all": errors, **dict(list(errors.groupby(truth.device)))}
    table = {
        name: {
            "answers": len(group),
            "mean": group.mean(),
            "sd": group.std(),
            "|error| p50": group.abs().median(),
            "|error| p95": group.abs().quantile(0.95),
            "|error| max": group.abs().max(),
        }
        for name, group in groups.items()
    }
    click.echo("Recorded minus true response time, in ms")
    click.echo(pd.DataFrame.from_dict(table, orient="index").round(1).to_string())
    seen_before = recorded[["left", "right"]].stack().duplicated().groupby(level=0).all()
    click.echo(f"Queries with a picture to download: {(~seen_before).sum()}")
    click.echo(f"Median wait for the next query, which must not count: {truth.wait.median():.2f} s")


if __name__ == "__main__":
    main()
