import os

from django.core.wsgi import get_wsgi_application

from visearch_site.home import prepare_home

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "visearch_site.settings")
prepare_home()
application = get_wsgi_application()
