"""Print as JSON what LibreOffice reads in files, with their changes all accepted and all rejected.

It is run by the system's Python, which has LibreOffice's `uno`. The first argument is a folder
for LibreOffice's profile.
"""

import json
import subprocess
import sys
import time
import uuid
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException


def connected(address):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    for _ in range(600):
        try:
            return resolver.resolve(f"uno:{address};StarOffice.ComponentContext").ServiceManager
        except NoConnectException:
            time.sleep(0.2)
    raise TimeoutError("LibreOffice did not start.")


def portions(text):
    """Yield each character with its weight and its link, in tables too."""
    for block in text:
        if block.supportsService("com.sun.star.text.TextTable"):
            for name in block.CellNames:
                yield from portions(block.getCellByName(name))
        else:
            for portion in block:
                yield from ([c, portion.CharWeight, portion.HyperLinkURL] for c in portion.String)
            yield ["\n", 0, ""]


def read(services, desktop, path, command):
    hidden = PropertyValue(Name="Hidden", Value=True)
    document = desktop.loadComponentFromURL(Path(path).as_uri(), "_blank", 0, [hidden])
    authors = {change.RedlineAuthor for change in document.Redlines.createEnumeration()}
    dispatcher = services.createInstance("com.sun.star.frame.DispatchHelper")
    dispatcher.executeDispatch(document.CurrentController.Frame, f".uno:{command}", "", 0, [])
    texts = [document.Text, *map(document.TextFrames.getByName, document.TextFrames.ElementNames)]
    found = {"authors": sorted(authors), "characters": [c for t in texts for c in portions(t)]}
    document.close(True)
    return found


def main(profile, *paths):
    address = f"pipe,name=penblend{uuid.uuid4().hex};urp"
    options = "--headless", f"-env:UserInstallation={Path(profile).as_uri()}", f"--accept={address}"
    office = subprocess.Popen(["soffice", *options], stdout=subprocess.DEVNULL)
    services = connected(address)
    desktop = services.createInstance("com.sun.star.frame.Desktop")
    try:
        found = {
            path: {
                choice: read(services, desktop, path, f"{choice}AllTrackedChanges")
                for choice in ("Accept", "Reject")
            }
            for path in paths
        }
    finally:
        desktop.terminate()
        office.wait()
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
