"""Write report/index.html."""

from pathlib import Path

from runner import read_params, run

from emotrace.common.files import whole_file
from emotrace.report.page import render_report


def main() -> None:
    page = render_report(Path(), read_params())
    with whole_file(Path("report/index.html")) as draft:
        draft.write_bytes(page.encode())


if __name__ == "__main__":
    run(main)
