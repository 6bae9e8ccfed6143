from typing import Any

from django import forms
from django.contrib.auth import login
from django.contrib.auth.views import LoginView
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from search import accounts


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
def setup_page(request: HttpRequest, token: str) -> HttpResponse:
    if not accounts.is_setup_token(token):
        raise PermissionDenied
    form = SetupForm(request.POST or None)
    if form.is_valid():
        try:
            login(request, accounts.create_first_curator(token, **form.cleaned_data))
            return redirect("collection")
        except ValidationError as error:
            form.add_error(None, ValidationError(error.messages))
    return render(request, "frontend/setup.html", {"form": form})


class SignInPage(LoginView):
    template_name = "frontend/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(needs_setup=accounts.setup_token() is not None, **kwargs)
