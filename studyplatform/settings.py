"""Django's settings. Everything that differs between installations comes from the environment.

docs/deploy.md lists the variables.
"""

from importlib.metadata import distribution
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF

from studyplatform import environment
from studyplatform.installation import data_folder, secret_key

env = environ.Env()

DATA_DIR = data_folder()
SECRET_KEY = env.str("STUDYPLATFORM_SECRET_KEY", default="") or secret_key(DATA_DIR)
DEBUG = False

# The wheel holds templates/ and static/ inside this package, and a checkout holds them beside it.
_PACKAGE = Path(__file__).parent
_ASSETS = _PACKAGE.parent if (_PACKAGE.parent / "manage.py").exists() else _PACKAGE

PUBLIC_URL = environment.text(
    "STUDYPLATFORM_URL", r"https?://[\w.-]+(:\d+)?/?", "https://study.example.org, with no path"
).rstrip("/")
"""Where a proxy serves the platform, as https://study.example.org. Empty on a laptop."""

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "apps.jobs",
    "apps.teams",
    "apps.stimuli",
    "apps.studies",
    "apps.participants",
    "apps.recordings",
    "apps.results",
    "apps.exports",
]

MIDDLEWARE = [
    "studyplatform.middleware.stream_in_chunks",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "studyplatform.urls"
ASGI_APPLICATION = "studyplatform.asgi.application"
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES: dict[str, dict[str, Any]] = {
    "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "studyplatform.sqlite3"}
}
if _url := environment.text(
    "DATABASE_URL", r"(postgres(ql)?|sqlite)://.+", "postgres://user:password@host/name"
):
    DATABASES["default"] = env.db_url_config(_url)
_options = DATABASES["default"].setdefault("OPTIONS", {})
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A transaction that first reads and then writes would otherwise fail instead of waiting.
    _options["transaction_mode"] = "IMMEDIATE"
    _options["timeout"] = 20
    _options["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON"
else:
    # The pool tests each connection as it hands it out, so a restarted server is found again.
    DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
    _options["pool"] = {
        "min_size": 1,
        "max_size": environment.number("STUDYPLATFORM_DB_CONNECTIONS", 12),
        "timeout": 10,
        # Its pauses between attempts double, and would outlast the outage by minutes.
        "reconnect_timeout": 5,
    }

REDIS_URL = environment.text("REDIS_URL", r"rediss?://.+", "redis://host:6379")
CHANNEL_LAYERS: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}
}
if REDIS_URL:
    CHANNEL_LAYERS["default"] = {
        # Publish/subscribe keeps no state in Redis, so sockets outlive a Redis that restarts empty.
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        # With redis-py's default, an idle receive raises TimeoutError after five seconds.
        "CONFIG": {"hosts": [{"address": REDIS_URL, "socket_timeout": None}]},
    }

MEDIA_ROOT = DATA_DIR / "files"
FILE_UPLOAD_PERMISSIONS = 0o600
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "studyplatform.storage.FolderStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _bucket := env.str("STUDYPLATFORM_S3_BUCKET", default=""):
    # boto3 reads the keys, region and endpoint from its own AWS_* variables.
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {"bucket_name": _bucket, "max_memory_size": 8 << 20},
    }

STATIC_URL = "/static/"
_PLOTLY = Path(str(distribution("plotly").locate_file("plotly/package_data")))
STATICFILES_DIRS = [_ASSETS / "static", ("plotly", _PLOTLY)]
WHITENOISE_USE_FINDERS = True
# Names carry no hash, so browsers must ask again: modules of two releases must never mix.
WHITENOISE_MAX_AGE = 0

# Plotly adds an empty <style> element and fills it through the CSS object model.
_EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "style-src": [SELF, _EMPTY_STYLE],
        "img-src": [SELF, "data:", "blob:"],
        "media-src": [SELF, "blob:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

AUTH_USER_MODEL = "teams.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "teams:login"
LOGIN_REDIRECT_URL = "/"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = 0.25
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_USERNAME_FORM_FIELD = "username"
AXES_LOCKOUT_TEMPLATE = "teams/locked.html"
PASSWORD_RESET_TIMEOUT = 3600

EMAIL_URL = env.str("EMAIL_URL", default="")
"""As smtp+tls://user:password@host:587. Without it a laptop prints its mail."""
vars().update(env.email_url_config(EMAIL_URL or "consolemail://"))
DEFAULT_FROM_EMAIL = env.str(
    "EMAIL_FROM", default=f"studyplatform@{urlsplit(PUBLIC_URL).hostname or 'localhost'}"
)
EMAIL_TIMEOUT = 10

LANGUAGE_CODE = "en-gb"
TIME_ZONE = environment.time_zone("STUDYPLATFORM_TIME_ZONE")
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "studyplatform.logs.RedactingFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "axes": {"level": "ERROR"},
    },
}

PERIODIC_JOBS = {"apps.recordings.retention.apply_retention": 300}
"""Functions without arguments, and the seconds from the end of one run to the next."""
JOB_RETRY_S = 2.0
LIVE_WORKER_WARM_UP = "apps.results.jobs.warm_up"

SESSION_MAX_BYTES = environment.number("STUDYPLATFORM_SESSION_MAX_MB", 3000) * 10**6
STUDY_MAX_BYTES = environment.number("STUDYPLATFORM_STUDY_MAX_MB", 200_000) * 10**6
MIN_FREE_BYTES = environment.number("STUDYPLATFORM_MIN_FREE_MB", 500) * 10**6
JOINS_PER_HOUR = environment.number("STUDYPLATFORM_JOINS_PER_HOUR", 300)
"""From one network address to one study. A class behind one router shares an address."""
