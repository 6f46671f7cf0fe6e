"""A person at a browser, who finds things by their labels and notices what goes wrong."""

from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect

LAPTOP = {"width": 1366, "height": 768}
TABLET = {"width": 768, "height": 1024}
# Compiling the kernels on a first run takes minutes on a slow machine.
JOB_MILLISECONDS = 300_000
_STEP_MILLISECONDS = 60_000
_CHROMIUM_OPTIONS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--enable-unsafe-swiftshader",  # WebGL without a graphics card
]
_HAS_DATA = "(selector) => document.querySelector(selector)?._fullData?.length"
# The grid lays out its rows a moment before their cells.
_TABLE_IS_DRAWN = "() => !window['table-grid'] || document.querySelector('.ag-cell')"
_FITS_THE_WINDOW = "() => document.documentElement.scrollWidth <= innerWidth"

expect.set_options(timeout=_STEP_MILLISECONDS)


def launch(playwright, executable):
    return playwright.chromium.launch(executable_path=executable, args=_CHROMIUM_OPTIONS)


class Visitor:
    """`problems` collects console errors, uncaught exceptions and requests to other hosts."""

    def __init__(self, browser, url, **context):
        self.url, self.problems = url.rstrip("/"), []
        self.context = browser.new_context(viewport=LAPTOP, reduced_motion="reduce", **context)
        self.context.set_default_timeout(_STEP_MILLISECONDS)
        self.page = self.context.new_page()
        self.page.on("console", self._note_message)
        self.page.on("pageerror", lambda error: self.problems.append(error.stack or str(error)))
        self.page.on("request", self._note_request)

    def _note_message(self, message):
        if message.type == "error":
            self.problems.append(f"{message.text} ({message.location['url']})")

    def _note_request(self, request):
        if not request.url.startswith((f"{self.url}/", "data:", "blob:")):
            self.problems.append(f"A request to {request.url}")

    def open(self, address):
        self.page.goto(address if "://" in address else self.url + address)
        expect(self.page.get_by_role("heading", level=1)).to_be_visible()

    def sees(self, text, timeout=None):
        found = self.page.get_by_text(text).filter(visible=True).first
        expect(found).to_be_visible(timeout=timeout)

    def click(self, name, role="button"):
        self._within().get_by_role(role, name=name, exact=isinstance(name, str)).first.click()

    def click_in_menu(self, menu, item):
        self.click(menu)
        self.page.get_by_role("menuitem", name=item).click()

    def field(self, label):
        inputs = self._within().locator("input")
        return self._within().get_by_label(label).and_(inputs).filter(visible=True).first

    def choose(self, label, option):
        self.field(label).click()
        self.page.get_by_role("option", name=option).first.click()

    def _within(self):
        dialog = self.page.get_by_role("dialog")
        return dialog if dialog.count() else self.page

    def upload(self, kind, path):
        zone = self.page.locator(f"[data-upload={kind}]").filter(visible=True).first
        button = "Choose a folder" if Path(path).is_dir() else "Choose files"
        with self.page.expect_file_chooser() as chooser:
            (zone if kind == "annotations" else zone.get_by_role("button", name=button)).click()
        chooser.value.set_files(path)

    def download(self, start):
        """The bytes of the file that calling `start` downloads."""
        with self.page.expect_download(timeout=JOB_MILLISECONDS) as download:
            start()
        return Path(download.value.path()).read_bytes()

    def start_analysis(self):
        self.click("Start the analysis")
        self.page.wait_for_url("**/jobs/*")

    @property
    def job(self):
        return self.page.locator("#job-page").get_attribute("data-job")

    def wait_until_done(self):
        ended = self.page.locator("#job-answer:not([data-status=queued], [data-status=running])")
        expect(ended).to_be_visible(timeout=JOB_MILLISECONDS)
        assert ended.get_attribute("data-status") == "done", ended.inner_text()

    def plot(self, name, timeout=None):
        """A figure's plot, once it has been drawn."""
        selector = f"#figure-{name} .js-plotly-plot"
        self.page.wait_for_function(_HAS_DATA, arg=selector, timeout=timeout)
        return self.page.locator(selector)

    def legend(self, name):
        return self.plot(name).locator(".legendtext")

    def row(self, search):
        """The table's first row after a search for a name, by column title."""
        self.field("Search the table").fill(search)
        cells = self.page.locator("#table .ag-body [row-index='0'] .ag-cell")
        expect(cells.first).to_have_text(search)
        titles = self.page.locator("#table .ag-header-cell-text").all_inner_texts()
        return dict(zip(titles, cells.all_inner_texts(), strict=True))

    def faults(self):
        """Serious faults of accessibility, and sideways scrolling at a tablet's width."""
        self.page.wait_for_function(_TABLE_IS_DRAWN)
        faults = [
            f"{violation['id']}: {node['html'][:200]} {node['failureSummary']}"
            for violation in Axe().run(self.page).response["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        self.page.set_viewport_size(TABLET)
        try:
            self.page.wait_for_function(_FITS_THE_WINDOW, timeout=10_000)
        except PlaywrightTimeoutError:
            faults.append("The page is wider than a tablet.")
        self.page.set_viewport_size(LAPTOP)
        return faults
