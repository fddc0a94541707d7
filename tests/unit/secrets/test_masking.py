"""What masking and the redacted view replace, and what they leave alone."""

import base64
import hashlib
import json
import re
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callfence.secrets.definitions import load_definitions
from callfence.secrets.formats import find_format_matches
from callfence.secrets.known_values import create_known_secrets
from callfence.secrets.masking import apply_masks, find_masks
from callfence.secrets.redaction import redact_text, redact_texts
from callfence.secrets.view import create_view
from support.secrets import API_TOKEN, GITHUB_TOKEN, KEY_LINES, PRIVATE_KEY, generate_key

DIGEST = hashlib.sha256(b"content").hexdigest()


def mask_text(text, **known_values):
    return apply_masks(text, find_masks(text, create_known_secrets(known_values.items())))


@pytest.mark.parametrize(
    ("template", "secret", "name"),
    [
        ("token {}.", GITHUB_TOKEN, "GitHub token"),
        ("\x1b[32m{}\x1b[0m", GITHUB_TOKEN, "GitHub token"),
        ("origin\thttps://{}@github.com/a/b (fetch)", GITHUB_TOKEN, "GitHub token"),
        ("https://{}@git.internal/a/b", API_TOKEN, "URL token"),
        ("postgres://app:{}@localhost/shop", "Zq8vT3w", "URL password"),
        ("redis://:{}@cache:6379", API_TOKEN, "URL password"),
        ("mysql://app:{}@db.shop.io/shop", "sunshine", "URL password"),
        ("+SIGNING_KEY={}", API_TOKEN, "SIGNING_KEY"),
        ('x = 1\nAPI_KEY = "{}"', API_TOKEN, "API_KEY"),
        ('"Env": ["DB_PASSWORD={}"]', API_TOKEN, "DB_PASSWORD"),
        ("diff --git a/api/.env b/api/.env\n@@ -0,0 +1 @@\n+pepper={}\n", API_TOKEN, "pepper"),
        ('"private_key": "{}\\n"', PRIVATE_KEY.replace("\n", "\\n"), "private key"),
        ("id {}", "pul-" + DIGEST[:40], "token"),
    ],
    ids=range(13),
)
def test_secret_is_replaced_by_its_name(template, secret, name):
    assert mask_text(template.format(secret)) == template.format(f"[redacted: {name}]")


@pytest.mark.parametrize("separator", ["\n", "\r\n", "\n+", "\n-", '\\n" +\n    "', "\n     2\t"])
def test_private_key_is_masked_and_line_numbers_are_kept(separator):
    text = f"before\n{PRIVATE_KEY.replace('\n', separator)}\nafter"
    masked = mask_text(text)
    assert not any(line in masked for line in KEY_LINES)
    assert masked.split("\n").index("after") == text.split("\n").index("after")


@pytest.mark.parametrize(
    "text",
    [
        f"commit {DIGEST[:40]}\nsha256:{DIGEST}",
        f'"integrity": "sha512-{generate_key(1, 86)}=="',
        f"CACHE_KEY={DIGEST}\nCOMMIT_SHA={DIGEST[:40]}",
        "ghp" + "_" + "x" * 36,
        "ghp" + "_" + "1234567890abcdefghijklmnopqrstuvwxyz",
        "sk" + "_test_" + "fakeKeyForUnitTests",
        "sk-ant" + "-api03-test-key-for-the-unit-tests",
        "AKIA" + "IOSFODNN7EXAMPLE",
        "postgres://postgres:postgres@localhost:5432/shop",
        "postgres://scott:tiger@host/db mysql://user:mypassword@db.shop.io/a",
        "redis://me:mypass@cache.shop.io amqp://me:mysecret@mq.shop.io ftp://me:foobar@shop.io",
        "https://user:${TOKEN}@a.io https://{user}:{password}@a.io amqp://shop:shop_dev@broker",
        "API_TOKEN = load_token_from_the_store()",
        generate_key(2, 80) + "/AI" + "za" + generate_key(3, 60),
    ],
    ids=range(14),
)
def test_ordinary_text_is_not_masked(text):
    assert mask_text(text) == text


@pytest.mark.parametrize(
    "value", ["true", "5432", "localhost", "postgres", "changeme", "test-api-key", "your-key-here"]
)
def test_ordinary_known_value_is_not_masked(value):
    text = f"use {value} here\nDB_PASSWORD={value}\n"
    assert mask_text(text, DB_PASSWORD=value) == text


def test_password_that_is_a_word_is_masked_only_where_a_password_belongs():
    text = "sunshine today\nWEATHER=sunshine\npassword: 'sunshine'\nredis://:sunshine@cache"
    expected = "sunshine today\nWEATHER=sunshine\npassword: '§'\nredis://:§@cache"
    assert mask_text(text, PASS="sunshine") == expected.replace("§", "[redacted: PASS]")


@pytest.mark.parametrize("prefix", ["", "a", "me:", "abcd:"])
def test_known_value_is_masked_in_base64(prefix):
    encoded = base64.b64encode(f"{prefix}{API_TOKEN}\n".encode()).decode()
    before, placeholder, after = mask_text(encoded, KEY=API_TOKEN).partition("[redacted: KEY]")
    assert placeholder and len(before + after) <= 12


def test_known_value_is_masked_when_escaped_or_truncated():
    value = f'{API_TOKEN}"&/é'
    for text in (json.dumps(value)[1:-1], quote(value, safe=""), value[:25]):
        assert mask_text(f"<{text}>", KEY=value) == "<[redacted: KEY]>"


@pytest.mark.parametrize("prefix", ["", "django-insecure-"])
def test_known_value_with_symbols_is_masked(prefix):
    value = prefix + "$(!".join(generate_key(index, 4)[:3] for index in range(8))
    assert mask_text(f"key {value}", SECRET_KEY=value) == "key [redacted: SECRET_KEY]"


def test_name_cannot_end_its_placeholder():
    assert mask_text(API_TOKEN, **{"a]\nb": API_TOKEN}) == "[redacted: a__b]"


def test_known_secret_does_not_print_its_value():
    assert API_TOKEN not in repr(create_known_secrets([("KEY", API_TOKEN)]))


@given(st.data())
def test_prefilter_finds_every_token_format(data):
    prefix, body_regex, _ = data.draw(st.sampled_from(load_definitions().token_formats))
    # Hypothesis supports neither possessive quantifiers nor lookbehind at the start.
    simple_regex = re.sub(r"\(\?<!.*?\)|(?<=\})\+", "", body_regex)
    body = data.draw(st.from_regex(re.compile(simple_regex, re.ASCII), fullmatch=True))
    assert list(find_format_matches(f"a {prefix}{body} b"))


@given(st.text(), st.text())
def test_known_value_never_survives_masking(before, after):
    assert API_TOKEN not in mask_text(before + API_TOKEN + after, KEY=API_TOKEN)


# `§` marks the secret, and the rest stays visible.
@pytest.mark.parametrize("secret", [API_TOKEN, "sunshine"])
@pytest.mark.parametrize(
    "template",
    [
        "API_TOKEN=§",
        "export DB_PASSWORD='§' # the shop's",
        'SECRET = "§"\r',
        "# OLD_TOKEN=§",
        "PEPPER=§",
        "DATABASE_URL=postgres://shop:§@db:5432/shop?sslmode=require",
        "SEARCH_URL=https://search.io/v1?api_key=§&page=2",
        '{"user": "me", "password": "§", "port": 5432}',
        "shop:\n  host: db\n  password: §\n",
        "password: |\n  §\nport: 1",
        "[default]\nregion = eu-west-1\naws_secret_access_key = §",
        "machine git.internal login me password §",
        "//registry.internal/:_authToken=§",
        "<server><id>a</id><password>§</password></server>",
        "§",
    ],
)
def test_view_masks_only_the_secret(template, secret):
    before, after = template.split("§")
    view = create_view(before + secret + after, is_credential_file=True)
    assert view.startswith(f"{before}[redacted: ") and view.endswith(f"]{after}")
    assert secret not in view and view.count("[redacted") == 1


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        (f"ANYTHING={API_TOKEN}", API_TOKEN),
        (f"RPC_URL=https://node.io/v3/{DIGEST[:32]}", DIGEST[:32]),
        (f"# the old one was {API_TOKEN}", API_TOKEN),
        ("ADMIN=Sun!shine", "Sun!shine"),
        ("PIN=4821", "4821"),
        ("PASSWORD=my long pass phrase", "long"),
        ('PASSWORD="first\nsecond"', "second"),
        ("PASSWORD=${OTHER:-sunshine}", "sunshine"),
        (f"SECRET_KEY=django-insecure-{API_TOKEN}", API_TOKEN),
        (f'KEY="{PRIVATE_KEY}"', KEY_LINES[1]),
        ("alice:sunshine", "sunshine"),
        ("CONNECTION=Server=db;Password=sunshine;Encrypt=true", "sunshine"),
        ("db.internal:5432:shop:me:sunshine", "sunshine"),
    ],
    ids=range(13),
)
def test_view_masks_a_doubtful_value(text, secret):
    assert secret not in create_view(text, is_credential_file=True)


def test_view_keeps_plain_settings():
    text = """# Settings for development, see https://docs.shop.io/setup
API_URL=http://localhost:3000/api/v1
export NODE_ENV=development
APP_NAME="Corner Shop"
MODEL=claude-sonnet-4-5-20250929
AWS_REGION=us-east-1
DB_PASSWORD=postgres
DATABASE_URL=postgresql://postgres:postgres@127.0.0.1:5432/shop_dev
API_TOKEN=
OTHER_TOKEN=${API_TOKEN}
STRIPE_KEY=your-key-here
TOKEN_TTL=3600
AUTH_ENABLED=true
SSH_KEY_PATH=~/.ssh/id_ed25519
CORS_ORIGINS=http://localhost:3000,http://localhost:5173
MAIL_FROM=shop@example.com
DB_CHARSET=utf8mb4
"""
    assert create_view(text, is_credential_file=True) == text


@given(st.text(alphabet="aA1=:\"'#\n\r </>@[{\\", max_size=60), st.booleans())
def test_view_keeps_the_line_count_of_any_text(text, is_credential_file):
    assert create_view(text, is_credential_file).count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "template",
    [
        "fly secrets set SIGNING=§ OTHER=§ --app shop",
        "heroku config:set -a shop PEPPER=§",
        "heroku config:set 'PEPPER=§'",
        "netlify env:set PEPPER §",
        "vault kv put kv/shop pepper=§",
        "supabase secrets set PEPPER=§ && echo done",
        "sqlplus scott/§",
    ],
)
def test_operands_of_a_secret_setter_are_redacted(template):
    assert redact_text(template.replace("§", "Zq8vT3w")) == template.replace("§", "[redacted]")


def test_known_value_that_an_excerpt_cuts_is_redacted():
    excerpt = f"grep {API_TOKEN[:15]}…"
    assert redact_texts([excerpt], [API_TOKEN]) == {excerpt: "grep [redacted]…"}
