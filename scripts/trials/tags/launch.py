"""Runs a Django project's manage.py with OpenTelemetry's SQL comments on. No span leaves the process.

It also plants a bug for the trial to find. The project's own files stay as they are.
"""
import os
import runpy
import sys

from django.db import transaction
from django.db.models.signals import post_save
from opentelemetry import trace
from opentelemetry.instrumentation.django import DjangoInstrumentor
from opentelemetry.sdk.trace import TracerProvider


def stray_after_commit(sender, instance, **_):
    """Once a group whose name ends in "!" is committed, the same request edits a user, in autocommit."""
    from django.contrib.auth.models import Group, User

    if sender is Group and instance.name.endswith("!"):
        bystander = User.objects.filter(username="clerk1")
        transaction.on_commit(lambda: bystander.update(last_name=os.urandom(8).hex()))


sys.argv = sys.argv[1:]
sys.path.insert(0, os.path.dirname(sys.argv[0]))
os.environ["DJANGO_SETTINGS_MODULE"] = "office.settings"
trace.set_tracer_provider(TracerProvider())
DjangoInstrumentor().instrument(is_sql_commentor_enabled=True)
post_save.connect(stray_after_commit)
runpy.run_path(sys.argv[0], run_name="__main__")
