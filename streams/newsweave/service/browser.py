"""Opens the front page in a browser, where there is one to open."""

import logging
import os
import sys
import threading
import webbrowser

log = logging.getLogger(__name__)


def open_browser(address: str) -> None:
    # Browsers refuse the address that stands for every interface.
    address = address.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
    # With no screen, Python would start a text browser on top of the log.
    screen = sys.platform in ("darwin", "win32") or any(
        map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))
    )

    def show() -> None:
        if not (screen and webbrowser.open(f"{address}/")):
            log.info("no browser could be opened here, so visit %s/", address)

    # The program that BROWSER names is waited for.
    threading.Thread(target=show, name="browser", daemon=True).start()
