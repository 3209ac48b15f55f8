"""A correct gallery API in Django REST framework, with drf-spectacular's document."""

import sys
import tempfile
from typing import ClassVar

import django
from django.conf import settings

folder = tempfile.TemporaryDirectory()
settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    SECRET_KEY="only for a benchmark",
    ROOT_URLCONF=__name__,
    MEDIA_ROOT=folder.name,
    MEDIA_URL="/media/",
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": f"{folder.name}/db",
            "ATOMIC_REQUESTS": True,
            "OPTIONS": {"transaction_mode": "IMMEDIATE", "init_command": "PRAGMA synchronous=OFF"},
        }
    },
    INSTALLED_APPS=[
        "django.contrib.auth",
        "django.contrib.contenttypes",
        "rest_framework.authtoken",
    ],
    REST_FRAMEWORK={
        "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
        "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.TokenAuthentication"],
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
        "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
        "PAGE_SIZE": 5,
    },
)
django.setup()

# These can be imported only once Django is set up.
import waitress
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework import filters, routers, serializers, viewsets
from rest_framework.authtoken.views import obtain_auth_token


class Album(models.Model):
    name = models.CharField(max_length=60, unique=True)
    mood = models.CharField(
        max_length=9, choices={"calm": "Calm", "loud": "Loud"}, null=True, blank=True
    )
    price = models.DecimalField(max_digits=6, decimal_places=2, null=True)

    class Meta:
        app_label = "auth"  # Deletions cascade only within installed apps.
        ordering = ("id",)


class Picture(models.Model):
    album = models.ForeignKey(Album, models.CASCADE)
    image = models.ImageField()
    taken = models.DateField(null=True)

    class Meta:
        app_label = "auth"
        ordering = ("id",)


class AlbumSerializer(serializers.HyperlinkedModelSerializer):
    class Meta:
        model = Album
        fields = "__all__"


class Link(serializers.HyperlinkedRelatedField):
    def to_internal_value(self, data: object) -> models.Model:
        """The framework's own field crashes on a text that is not Unicode."""
        try:
            return super().to_internal_value(data)
        except ValueError:
            self.fail("no_match")


class PictureSerializer(serializers.HyperlinkedModelSerializer):
    serializer_related_field = Link

    class Meta:
        model = Picture
        fields = "__all__"


class Albums(viewsets.ModelViewSet):
    queryset = Album.objects.all()
    serializer_class = AlbumSerializer
    filter_backends: ClassVar = [filters.SearchFilter, filters.OrderingFilter]
    search_fields = ("name",)


class Pictures(viewsets.ModelViewSet):
    queryset = Picture.objects.all()
    serializer_class = PictureSerializer


router = routers.SimpleRouter()
router.register("albums", Albums)
router.register("pictures", Pictures)
urlpatterns = [
    *router.urls,
    path("login/", obtain_auth_token),
    path("openapi.json", SpectacularJSONAPIView.as_view(schema=None)),
]

call_command("migrate", verbosity=0)
with connection.schema_editor() as editor:
    editor.create_model(Album)
    editor.create_model(Picture)
User.objects.create_user("cook", password="Open-up-7")
waitress.serve(get_wsgi_application(), listen=f"127.0.0.1:{sys.argv[1]}")
