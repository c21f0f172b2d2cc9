"""fill-form.py JSON [FORM_ID] <PAGE prints the body that a browser would post, with JSON's fields over the page's own."""

import json
import sys
from html.parser import HTMLParser
from urllib.parse import urlencode


class Form(HTMLParser):
    def __init__(self, wanted):
        super().__init__()
        self.wanted, self.inside, self.fields = wanted, wanted is None, {}
        self.select = self.area = None

    def handle_starttag(self, tag, attrs):
        a = dict(attrs)
        if tag == "form" and self.wanted:
            self.inside = self.wanted in (a.get("id"), a.get("name"))
        if not self.inside or "disabled" in a:
            return
        if tag == "select" and "name" in a:
            self.select, self.takes_first = a["name"], "multiple" not in a
            self.fields[self.select] = []
        elif tag == "option" and self.select:
            chosen = self.fields[self.select]
            if "selected" in a and self.takes_first:
                chosen.clear()
            if "selected" in a or (self.takes_first and not chosen):
                chosen.append(a.get("value", ""))
        elif tag == "textarea" and "name" in a:
            self.area = a["name"]
            self.fields[self.area] = ""
        elif tag == "input" and "name" in a and a.get("type") not in ("submit", "button", "reset", "file"):
            if a.get("type") not in ("checkbox", "radio") or "checked" in a:
                self.fields[a["name"]] = a.get("value", "on" if "checked" in a else "")

    def handle_data(self, data):
        if self.area:
            self.fields[self.area] += data.removeprefix("\n")

    def handle_endtag(self, tag):
        self.area = None
        if tag == "select":
            self.select = None
        if tag == "form" and self.wanted:
            self.inside = False


form = Form(sys.argv[2] if len(sys.argv) > 2 else None)
form.feed(sys.stdin.read())
print(urlencode({**form.fields, **json.loads(sys.argv[1])}, doseq=True), end="")
