import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from search.ops.accounts import create_first_curator, setup_token

pytestmark = pytest.mark.django_db


def test_setup_link_works_once():
    token = setup_token()
    assert create_first_curator(token, "first", "a long pass phrase").check_password("a long pass phrase")
    assert setup_token() is None
    with pytest.raises(PermissionDenied):
        create_first_curator(token, "second", "a long pass phrase")


@pytest.mark.parametrize("token", ["", "0" * 32, "é"])
def test_wrong_setup_link_creates_nobody(token):
    with pytest.raises(PermissionDenied):
        create_first_curator(token, "first", "a long pass phrase")


def test_weak_password_leaves_the_link_usable():
    with pytest.raises(ValidationError):
        create_first_curator(setup_token(), "first", "password")
    assert setup_token() is not None
