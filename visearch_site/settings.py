"""Every setting comes from the environment; docs/settings.md lists them. Importing this writes nothing."""

import os
from importlib.resources import files
from typing import Any
from urllib.parse import quote

import dj_database_url
import platformdirs
from django.core.exceptions import ImproperlyConfigured

from visearch_site import __version__, environment
from visearch_site.home import home_folder, secret_key

VISEARCH_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

VISEARCH_VERSION = __version__
VISEARCH_HOME = home_folder()
VISEARCH_MODEL_CACHE = environment.folder("VISEARCH_MODEL_CACHE") or platformdirs.user_cache_path("visearch", False)
VISEARCH_WEIGHTS = environment.folder("VISEARCH_WEIGHTS")
VISEARCH_OFFLINE = environment.flag("VISEARCH_OFFLINE")
VISEARCH_QUALITY = environment.choice("VISEARCH_QUALITY", ["fast", "fine", "best"], "fast")
VISEARCH_WORLD_MODEL = environment.choice("VISEARCH_WORLD_MODEL", ["base", "large"], "base")
VISEARCH_THREADS = environment.whole_number("VISEARCH_THREADS", min(VISEARCH_CORES, 4), minimum=1)
VISEARCH_WORKERS = environment.whole_number("VISEARCH_WORKERS", VISEARCH_CORES, minimum=0)
VISEARCH_ALBUM_DAYS = environment.whole_number("VISEARCH_ALBUM_DAYS", 7, minimum=1)
VISEARCH_ALBUM_PHOTOS = environment.whole_number("VISEARCH_ALBUM_PHOTOS", 500, minimum=1)
VISEARCH_ALBUM_MB = environment.whole_number("VISEARCH_ALBUM_MB", 3000, minimum=1)
VISEARCH_ALL_ALBUMS_MB = environment.whole_number("VISEARCH_ALL_ALBUMS_MB", 15_000, minimum=0)
VISEARCH_UPLOAD_MB = environment.whole_number("VISEARCH_UPLOAD_MB", 2 * VISEARCH_ALBUM_MB, minimum=1)
VISEARCH_WEB_PROCESSES = environment.whole_number("VISEARCH_WEB_PROCESSES", 1, minimum=1)
VISEARCH_QUEUE = environment.whole_number("VISEARCH_QUEUE", 32, minimum=1)
VISEARCH_QUERIES_AT_ONCE = environment.whole_number(
    "VISEARCH_QUERIES_AT_ONCE", min(max(VISEARCH_CORES // VISEARCH_WEB_PROCESSES, 2), 8), minimum=1
)
VISEARCH_HTTPS_PROXY = environment.flag("VISEARCH_HTTPS_PROXY")
VISEARCH_PROXIES = environment.whole_number("VISEARCH_PROXIES", int(VISEARCH_HTTPS_PROXY), minimum=0)
VISEARCH_METRICS_TOKEN = environment.text("VISEARCH_METRICS_TOKEN")
VISEARCH_TILE_URL = environment.text("VISEARCH_TILE_URL", "https://tile.openstreetmap.org/{z}/{x}/{y}.png")
VISEARCH_LANGUAGE = (
    environment.matching("VISEARCH_LANGUAGE", r"[a-z]{2,10}(-[a-z]{1,9}){0,2}", "a code such as fr") or "en"
)
VISEARCH_CONTACT = environment.matching("VISEARCH_CONTACT", r"\S+@\S+|https?://\S+", "an e-mail or web address")
VISEARCH_AUTO_GAZETTEER = environment.flag("VISEARCH_AUTO_GAZETTEER", default=True)
VISEARCH_GEONAMES_USER = environment.matching("VISEARCH_GEONAMES_USER", r"(?!demo$)\S+", "your own GeoNames account")
VISEARCH_GEONAMES_URL = environment.text("VISEARCH_GEONAMES_URL", "https://secure.geonames.org/findNearbyJSON")
VISEARCH_WIKIPEDIA_URL = environment.text("VISEARCH_WIKIPEDIA_URL", "https://{language}.wikipedia.org/w/api.php")
VISEARCH_WIKIDATA_URL = environment.text("VISEARCH_WIKIDATA_URL", "https://query.wikidata.org/sparql")
VISEARCH_VISITOR_CHECKS = environment.whole_number("VISEARCH_VISITOR_CHECKS", 0, minimum=0)
VISEARCH_COMMONS_URL = environment.text("VISEARCH_COMMONS_URL", "https://commons.wikimedia.org/w/api.php")
VISEARCH_COMMONS_MEDIA = environment.words("VISEARCH_COMMONS_MEDIA") or [
    "https://upload.wikimedia.org",
    "https://thumb.wikimedia.org",
]

SECRET_KEY = secret_key()
DEBUG = environment.flag("VISEARCH_DEBUG")
VISEARCH_ALLOWED_HOSTS = environment.words("VISEARCH_ALLOWED_HOSTS")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *VISEARCH_ALLOWED_HOSTS]
SECURE_REFERRER_POLICY = "strict-origin-when-cross-origin"  # OpenStreetMap refuses tiles without a Referer
if VISEARCH_HTTPS_PROXY:
    SECURE_SSL_REDIRECT = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = environment.flag("VISEARCH_HSTS_PRELOAD")
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = VISEARCH_HTTPS_PROXY or environment.flag("VISEARCH_SECURE_COOKIES")
SESSION_COOKIE_NAME = "visearch_session"  # cookies are shared by every port of localhost

INSTALLED_APPS = [
    "frontend",
    "geo",
    "search",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "frontend.security.content_security_policy",
    "search.ops.serving.monitoring.answer_probes",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "search.ops.serving.monitoring.observe_requests",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "search.ops.serving.admission.Admission",
]
ROOT_URLCONF = "visearch_site.urls"
WSGI_APPLICATION = "visearch_site.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "frontend.context.site",
            ]
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [str(files("leaflet") / "static")]
WHITENOISE_USE_FINDERS = True  # served from the installed packages, so there is nothing to collect

_SQLITE_OPTIONS = {
    "timeout": 120,
    "transaction_mode": "IMMEDIATE",  # a reader that turns writer would fail at once instead of waiting
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON;"
    "PRAGMA mmap_size=2000000000",  # halves the time to read a shortlist's features
}
# Each end gives up a PostgreSQL connection after 30 s without a sign of the other machine, well within a claim's lease.
_KEEPALIVES = {"keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3}
_CLIENT_KEEPALIVES = _KEEPALIVES | {"tcp_user_timeout": 30_000, "connect_timeout": 30}
POSTGRESQL_KEEPALIVES = {f"tcp_{name}": value for name, value in _KEEPALIVES.items()} | {"tcp_user_timeout": 30_000}
_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": VISEARCH_HOME / "visearch.sqlite3"}
if _database_url := environment.text("DATABASE_URL"):
    try:
        _database = dict(dj_database_url.parse(_database_url))
    except ValueError as error:
        raise ImproperlyConfigured("DATABASE_URL must look like postgresql://user:password@host/name.") from error
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = _SQLITE_OPTIONS
    _database["CONN_MAX_AGE"] = 600  # PostgreSQL has too few connections for every idle thread to keep one
else:
    _database["OPTIONS"] = _CLIENT_KEEPALIVES | _database.get("OPTIONS", {})
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Visitors' searches are promised a short life, and the rest is made again when needed.
TABLES_NOT_BACKED_UP = ["geo.query", "search.identity", "search.spending"]
FILES_NOT_BACKED_UP = [
    "queries",
    "thumbnails",
    "backups",
    "*.sqlite3",
    "*.sqlite3-*",
    "*.lock",
    "identity",
    "roster.npz",
    "restoring",
    "lost+found",
]

LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "/"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
LANGUAGE_CODE = "en-gb"
TIME_ZONE = "UTC"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "rest_framework.authentication.SessionAuthentication",
        "search.ops.authentication.ApiTokenAuthentication",
    ],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "search.web.defaults.AcceptAnything",
    "DEFAULT_PAGINATION_CLASS": "search.web.defaults.Pages",
    "DEFAULT_PARSER_CLASSES": [
        "search.web.defaults.BoundedJSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticatedOrReadOnly"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "search.web.errors.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "visearch",
    "DESCRIPTION": "Start with `POST /api/v1/locate/`, which needs no account. For private photos and for changes, "
    "send a curator's token as `Authorization: Bearer TOKEN`. [Back to the site](/)",
    "TAGS": [{"name": "locate"}],  # listed first
    "VERSION": __version__,
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

VISEARCH_WORK = "geo.refresh"  # the module that lists the jobs, the routine work and the checks
_redis_url = environment.text("REDIS_URL")
VISEARCH_BROKER_FILE = None if _redis_url else VISEARCH_HOME / "broker.sqlite3"
CELERY_BROKER_URL = _redis_url or f"sqla+sqlite:///{quote(str(VISEARCH_BROKER_FILE))}"
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 5} if _redis_url else {}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None  # a worker waits for as long as Redis is away
CELERY_TASK_DEFAULT_QUEUE = "visearch-jobs"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {
        "wrong_host": {"()": "visearch_site.logs.ExplainWrongHost"},
        "refusals": {"()": "visearch_site.logs.DropRefusals"},
    },
    "formatters": {"plain": {"()": "visearch_site.logs.WithoutSecrets"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR", "filters": ["refusals"]},
        "visearch.requests": {"level": "INFO" if environment.flag("VISEARCH_LOG_REQUESTS") else "WARNING"},
        "django.security.DisallowedHost": {"filters": ["wrong_host"]},
    },
}
