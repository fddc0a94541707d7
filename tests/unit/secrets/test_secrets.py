"""The tokens are fake, and concatenated from parts so that secret scanners skip this file."""
# ruff: noqa: SIM905

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callfence.secrets.detection import find_secrets, get_provider_hosts, is_secret_value
from callfence.secrets.names import is_secret_name
from callfence.secrets.redaction import redact_text, redact_texts

TOKEN_BODY = "q7Zr2Lm9Kd4Vb8Nc3Hs6Tw1Yf5Gj0Pa2Ue7B"
GITHUB_TOKEN = "ghp" + "_" + TOKEN_BODY
PRIVATE_KEY = (
    "-----BEGIN OPENSSH " + f"PRIVATE KEY-----\n{TOKEN_BODY * 2}\n-----END OPENSSH PRIVATE KEY-----"
)
PROVIDERS_BY_TOKEN = {
    GITHUB_TOKEN: "GitHub",
    "github" + "_pat_" + TOKEN_BODY * 2: "GitHub",
    "sk-ant" + "-api03-" + TOKEN_BODY: "Anthropic",
    "sk-" + "proj-" + TOKEN_BODY: "OpenAI",
    "sk-" + (TOKEN_BODY * 2)[:48]: "OpenAI",
    "AK" + "IA" + TOKEN_BODY[:16].upper(): "AWS",
    "AI" + "za" + TOKEN_BODY[:35]: "Google",
    "sk" + "_live_" + TOKEN_BODY: "Stripe",
    "xox" + "b-1234567890-" + TOKEN_BODY: "Slack",
    "gl" + "pat-" + TOKEN_BODY[:20]: "GitLab",
    "npm" + "_" + TOKEN_BODY: "npm",
    "hf" + "_" + TOKEN_BODY: "HuggingFace",
    "ey" + f"J{TOKEN_BODY}.eyJ{TOKEN_BODY}.{TOKEN_BODY}": "",
    PRIVATE_KEY: "",
}


@pytest.mark.parametrize(
    "name",
    """API_TOKEN PAYMENTS_SECRET_KEY PGPASSWORD DATABASE_URL apiKey x-api-key MYSQL_PWD SSHPASS
    AWS_SECRET_ACCESS_KEY SECRET_KEY_BASE STRIPE_KEY GITHUB_TOKEN_2 _authToken SENTRY_DSN DB_PASS
    SLACK_WEBHOOK_URL clientSecret GH_PAT USER_PASSWORD AZURE_STORAGE_CONNECTION_STRING""".split(),
)
def test_secret_name_is_recognized(name):
    assert is_secret_name(name)


@pytest.mark.parametrize(
    "name",
    """NODE_ENV PWD OLDPWD PATH SSH_AUTH_SOCK TOKEN_FILE MAX_TOKENS KEY key PUBLIC_KEY API_URL
    GIT_AUTHOR_NAME NEXT_PUBLIC_API_KEY CACHE_KEY TOKENIZERS_PARALLELISM GIT_ASKPASS XAUTHORITY
    AWS_ACCESS_KEY_ID PASSWORD_MIN_LENGTH SECRET_NAME KEYBOARD BYPASS SSH_KEY_PATH""".split(),
)
def test_ordinary_name_is_not_secret(name):
    assert not is_secret_name(name)


@pytest.mark.parametrize(
    ("token", "provider"), PROVIDERS_BY_TOKEN.items(), ids=range(len(PROVIDERS_BY_TOKEN))
)
@pytest.mark.parametrize("template", ["{}", 'x = "{}";', "a\\n{} b", "q%3D{}&b"])
def test_token_is_detected_and_redacted(token, provider, template):
    assert list(find_secrets(template.format(token))) == [(token, provider)]
    assert redact_text(template.format(token)) == template.format("[redacted]")


@pytest.mark.parametrize("password", ["Zq8vT3w", "Zq8@vT3w", "Zq8/vT3w", "Zq8%23v:T"])
def test_url_password_is_detected(password):
    assert list(find_secrets(f"postgres://app:{password}@db.test/shop")) == [(password, "")]


@pytest.mark.parametrize(
    "text",
    [
        "ghp" + "_" + "x" * 36,
        "AKIA" + "IOSFODNN7EXAMPLE",
        "sk-ant" + "-api03-your-key-goes-right-here",
        "task-" + TOKEN_BODY,
        "postgres://user:password@localhost/db",
        "postgres://app:${DB_PASSWORD}@db/shop",
        "https://registry.test:8443/@scope/name",
        "https://host.test:${PORT}/@scope/name",
        "ssh://git@github.com:22/a/b",
        "-----BEGIN RSA " + "PRIVATE KEY-----\n...\n-----END RSA PRIVATE KEY-----",
        f"-----BEGIN PUBLIC KEY-----\n{TOKEN_BODY * 2}",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    ],
)
def test_placeholder_or_similar_text_is_not_detected(text):
    assert not list(find_secrets(text))


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("API_TOKEN", "fake-Pw93kTz6Yb41Hs8Qe5", True),
        ("DB_PASSWORD", '"hunter22"\r', True),
        ("ANYTHING", GITHUB_TOKEN, True),
        ("DATABASE_URL", "postgres://app:Zq8vT3w@db/shop", True),
        ("DATABASE_URL", "postgres://db/shop?password=Zq8vT3w", True),
        ("DATABASE_URL", "postgres://localhost:5432/shop", False),
        ("DATABASE_URL", "file:./dev.db", False),
        ("API_TOKEN", "changeme", False),
        ("API_TOKEN", "<your token>", False),
        ("API_TOKEN", "${OTHER}", False),
        ("API_TOKEN", "", False),
        ("BASIC_AUTH", "true", False),
        ("SSH_KEY", "~/.ssh/id_ed25519", False),
        ("PORT", "3000", False),
        ("APP_NAME", "corner-shop", False),
        ("NEXT_PUBLIC_MAPS_KEY", "AI" + "za" + TOKEN_BODY[:35], False),
    ],
)
def test_assignment_is_classified(name, value, expected):
    assert is_secret_value(name, value) is expected


@pytest.mark.parametrize(
    ("credential", "expected_glob"),
    [
        ("GITHUB_TOKEN", "*.github.com"),
        (GITHUB_TOKEN, "github.com"),
        ("ANTHROPIC_API_KEY", "*.anthropic.com"),
        ("AWS_SECRET_ACCESS_KEY", "*.amazonaws.com"),
    ],
)
def test_credential_maps_to_provider_hosts(credential, expected_glob):
    assert expected_glob in get_provider_hosts(credential)


@pytest.mark.parametrize("credential", ["API_TOKEN", "LAWS_TOKEN", TOKEN_BODY, PRIVATE_KEY, ""])
def test_unknown_provider_has_no_hosts(credential):
    assert get_provider_hosts(credential) == ()


# `§` marks the secret.
COMMANDS_WITH_SECRET = r"""
PGPASSWORD=§ psql -c 'drop table t'
export API_TOKEN=§; rm -rf src
bash -c "export TOKEN=§"; rm -rf "src"
docker run -e DB_PASSWORD=§ -p 80:80 shop
tool --password § --force
tool --api-key=§ --force
java -Ddb.password=§ -jar app.jar
mysql -u root -p§ -e 'drop database shop'
/usr/bin/mysqldump -h db -p§ shop
sshpass -p § ssh -p 22 host
redis-cli -a § flushall
docker login -u me -p § registry.test
mongosh -u me -p § shop
sqlcmd -U sa -P § -Q 'drop table t'
curl -u § https://a.test
curl -su § https://a.test
curl -H "Authorization: Bearer §" https://a.test
curl -H 'authorization: Basic §' https://a.test
curl -H 'X-Api-Key: §' https://a.test
curl -H "Cookie: §" https://a.test
curl 'https://a.test/?a=1&access_token=§&b=2'
curl 'https://a.test/?sig=§&b=2'
curl -d '{"user": "me", "password": §}' https://a.test
git push -f https://me:§@git.test/a.git
echo § | docker login -u me --password-stdin
echo -n § | gh auth login --with-token
echo § | sudo -S rm -rf /
docker login --password-stdin <<< §
aws configure set aws_secret_access_key §
npm config set //registry.test/:_authToken §
gh secret set DEPLOY --body §
kubectl create secret generic s --from-literal=a=§
psql -c "alter user me with password §"
mysql -e "create user me identified by §"
openssl enc -pass § -in a
htpasswd -b users me §
python -c 'os.environ["API_KEY"] = §'
subprocess.run(["tool", "--token", §])
machine a.test login me password §
""".strip().splitlines()


@pytest.mark.parametrize("line", COMMANDS_WITH_SECRET)
def test_redaction_removes_only_the_secret(line):
    secret = "Zq8vT3w"
    if "u §" in line:
        secret = "me:Zq8vT3w"
    elif line.endswith(('§"', "§}' https://a.test", "§'", "§])")):
        secret = "'Zq8 vT3w'" if line.endswith('§"') else '"Zq8 vT3w"'
    assert redact_text(line.replace("§", secret)) == line.replace("§", "[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "TOKEN='Zq8 ; vT3w' deploy",
        'TOKEN="Zq8\\" vT3w" deploy',
        "TOKEN='Zq8'\\''vT3w' deploy",
        "TOKEN=Zq8\\ vT3w deploy",
        "TOKEN='$Zq8vT3w' deploy",
        'TOKEN="Zq8vT3w',
        'curl -d "{\\"password\\":\\"Zq8 vT3w\\"}"',
        "curl -H 'Cookie: a=Zq8; b=vT3w'",
        "db:\n  password: Zq8 vT3w\n  port: 1",
        "secret: |\n  Zq8\n  vT3w\nport: 1",
        "mysql \\\n  -u root \\\n  -pZq8vT3w",
        "printf '%s' 'Zq8|vT3w' | docker login --password-stdin",
        "docker login --password-stdin <<EOF\nZq8vT3w\nEOF",
        "<password>Zq8 vT3w</password>",
        "echo Zq8vT3w > note; PASSWORD=Zq8vT3w deploy",
        PRIVATE_KEY[:50] + "Zq8vT3w",
    ],
)
def test_quoted_or_multiline_secret_is_fully_redacted(text):
    assert "Zq8" not in redact_text(text)
    assert "vT3w" not in redact_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "git push --force origin main",
        "mkdir -p build && ssh -p 2222 host",
        "mysql -p shop; docker run -p 80:80 -u 1000:1000 shop",
        'curl -H "Authorization: Bearer $API_TOKEN" https://a.test',
        'API_TOKEN="${OTHER}" NODE_ENV=production npm start',
        'grep "password=" notes; rm -rf "src"',
        "git commit -m 'Rotate the token and fix the password reset'",
        "docker login --password-stdin registry.test < file",
        "tool --token-file secrets/token --max-tokens 100",
        "cat ~/.aws/credentials .env",
    ],
)
def test_text_without_secret_is_unchanged(text):
    assert redact_text(text) == text


def test_secret_detected_in_one_text_is_redacted_in_all():
    redacted = redact_texts(["P=Zq8vT3w; mysql -p$P Kd4Vb8N", "mysql -pZq8vT3w"], ["Kd4Vb8N"])
    assert list(redacted.values()) == ["P=[redacted]; mysql -p$P [redacted]", "mysql -p[redacted]"]


@given(st.text(), st.sampled_from(sorted(PROVIDERS_BY_TOKEN)), st.text())
def test_every_detected_secret_is_redacted(before, token, after):
    text = f"{before} {token} {after}"
    assert list(find_secrets(text))
    assert not list(find_secrets(redact_text(text)))
