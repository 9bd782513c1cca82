"""Build six segments of `lending_club` in the editor, and photograph the page.

Its argument is that table's file. It needs Playwright and Chromium.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

CUTS = [
    (0, "int_rate", "13"),
    (2, "int_rate", "20"),
    (1, "int_rate", "10"),
    (5, "open_il_12m", "1"),
    (4, "inq_last_6mths", "0"),
]
NAMES = {3: "Prime", 7: "Steady", 8: "Shopping", 9: "Stretched", 10: "Piling up", 6: "Subprime"}


def build(page):
    def do(action, *arguments, **options):
        action(*arguments, **options)
        page.wait_for_timeout(400)

    for node, column, cut in CUTS:
        do(page.click, f'#tree [href="#node-{node}"]')
        do(page.select_option, "#column", label=column)
        do(page.fill, "#threshold", cut)
        do(page.click, "#apply")
    for node, name in NAMES.items():
        do(page.click, f'#tree [href="#node-{node}"]')
        do(page.fill, "#name", name)
        do(page.press, "#name", "Enter")
    do(page.click, '#tree [href="#node-2"]')


with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    flags = ["--target", "Class", "--from-root", "--no-browser", "-o", f"{folder}/loans.json"]
    command = [sys.executable, "-m", "hornbeam", "edit", sys.argv[1], *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(server.stdout.readline().strip())
            build(page)
            page.screenshot(path=Path(__file__).with_suffix(".png"))
        finally:
            server.kill()
