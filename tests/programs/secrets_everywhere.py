"""Fails with secrets in every form that programs have them. Each has `hush` and a digit in it."""

import argparse
import collections
import functools
import json
import os
import threading
import urllib.request


def secret(number):
    return f"hush{number}-Made-When-Run"


def never_called(name, forward_pass, signature):
    """No variable has these values, so only the source can tell that they are secrets."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--wandb-key", type=str, default="hush1-in-source")
    token: str | None = "hush2-in-source"
    password = (
        "hush3-in-source-and-so-long-that-a-formatter-puts-it-in-parentheses-on-a-line-of-its-own"
    )
    private_key = """-----BEGIN
    hush4-in-source
    -----END"""
    database = "host=db password=hush5-in-source port=1"
    key = "hf_hush6abcdefghijklmnopqrstuvwxyzABCDEF"
    kept = "?token=" + name + "&page=2", f"?token={name}", print(name, sep=token)
    return password, private_key, database, key, kept, forward_pass, signature


def connect(url, **options):
    forward_pass, signature = "kept-pass", "kept-signature"
    values = {
        "pair": collections.namedtuple("Pair", "user secret")("me", secret(10)),
        "environment": [dict(os.environ), dict(os.environb), os.environ],
        "json": json.dumps({"body": json.dumps({"password": secret(11)})}),
        "s3": f"https://bucket/x?X-Amz-Signature={secret(12)}",
        "azure": f"https://bucket/x?v=1&sig={secret(13)}",
        "header": f"Authorization: token {secret(14)}",
        "request": urllib.request.Request(url, headers={"X-Api-Key": secret(15)}),
        "partial": functools.partial(print, token=secret(16)),
        "yaml": f"db:\n  password: {secret(17)}\n",
        "db_pass": secret(18),
        "openai_key": secret(19),
        "unnamed": "sk-" + secret(20) + "abcdefghijklmnopQRST",
    }
    long_token = secret(21) * 40
    alias = long_token
    name = f"upload token={secret(22)}"
    threading.Thread(target=threading.Event().wait, name=name, daemon=True).start()
    raise PermissionError(f"refused token={secret(23)} at {url}")


connect(f"postgres://me:{secret(24)}@db/x", api_key=secret(25))
