from search.reading.errors import UnreadableInput


class ServiceError(UnreadableInput):
    """An outside service refused a request. The message is for users."""


class ServiceDown(ServiceError):
    """It cannot be reached or is failing, so any other request would fare no better just now."""


class ServiceBusy(ServiceError):
    def __init__(self, name: str, seconds: float, advice: str = "") -> None:
        super().__init__(f"{name} is limiting requests. Try again in {seconds + 0.5:.0f} seconds. {advice}".strip())
        self.seconds = seconds
