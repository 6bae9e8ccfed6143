"""The address at which Wikimedia can reach whoever runs this installation. It allows far more to those who give one."""

import re

from django.conf import settings

from geo.places.web.allowance import folder
from search.common.errors import UnreadableInput
from search.common.storage import write_atomically

MAX_CONTACT = 200
ADVICE = (
    "The likely cause is that no contact has been given. Enter your e-mail address on the Commons import page, "
    "or set VISEARCH_CONTACT."
)


def contact() -> str:
    """The variable wins over what a curator entered."""
    path = folder() / "contact.txt"
    return settings.VISEARCH_CONTACT or (path.read_text(encoding="utf-8") if path.exists() else "")


def save_contact(address: str) -> None:
    """An empty one forgets it."""
    if not (re.fullmatch(r"(\S+@\S+|https?://\S+)?", address) and address.isprintable()) or len(address) > MAX_CONTACT:
        raise UnreadableInput(f"The contact must be an e-mail or web address of at most {MAX_CONTACT} characters.")
    write_atomically(folder() / "contact.txt", [address.encode()])
