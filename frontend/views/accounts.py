from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from frontend.views.curating import render_live
from geo.world.installing import install_world, world_state
from search.models import ApiToken
from search.ops import accounts
from search.web.policies import SECRET_LINK, Policy, admit

_PASSWORD = Policy(needs="nothing", guessed_right=lambda status: status == 302, account_field="username")


class SetupForm(forms.Form):
    username = forms.CharField(
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none", "autofocus": True})
    )
    password = forms.CharField(
        label="Password (8 characters or more)",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


@never_cache
@admit(any=SECRET_LINK)
def setup_page(request: HttpRequest, token: str) -> HttpResponse:
    if not accounts.is_setup_token(token):
        raise PermissionDenied("This link is wrong or has been used. It creates the first account only.")

    def create(**account: str) -> User:
        curator = accounts.create_first_curator(token, **account)
        if "world" in request.POST:
            install_world()
        return curator

    world = world_state()
    offered = None if settings.VISEARCH_OFFLINE or world.ready else world
    return _sign_up(request, create, then="collection", world=offered)


@never_cache
@admit(any=SECRET_LINK)
def invitation_page(request: HttpRequest, token: str) -> HttpResponse:
    inviter = accounts.find_invitation(token).inviter
    return _sign_up(request, partial(accounts.accept_invitation, token), then="review", inviter=inviter)


@login_required
@never_cache
def access_page(request: HttpRequest) -> HttpResponse:
    context = {
        "curators": accounts.curators(),
        "invitations": accounts.open_invitations(),
        "tokens": ApiToken.objects.filter(user=request.user.pk).order_by("pk"),
    }
    return render_live(request, "frontend/review/access.html", "frontend/review/access_lists.html", context)


def _sign_up(request: HttpRequest, create: Callable[..., User], *, then: str, **context: Any) -> HttpResponse:
    form = SetupForm(request.POST or None)
    if form.is_valid():
        try:
            login(request, create(**form.cleaned_data))
            return redirect(then)
        except ValidationError as error:
            form.add_error(None, ValidationError(error.messages))
    return render(request, "frontend/setup.html", {"form": form, **context})


@admit(post=_PASSWORD, put=_PASSWORD)
class SignInPage(LoginView):
    template_name = "frontend/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(needs_setup=accounts.setup_token() is not None, **kwargs)
