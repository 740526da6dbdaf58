"""Where programs keep logins and keys."""

from collections.abc import Mapping
from pathlib import PurePosixPath

_IN_HOME = (
    # Keys and key rings
    *(".ssh", ".gnupg", ".password-store", ".pki", ".1password", ".vault-token", ".age", ".Xauthority"),
    # Clouds, clusters and containers
    *(".aws", ".azure", ".kube", ".oci", ".boto", ".s3cfg", ".gsutil", ".fly", ".docker", ".colima", ".lima"),
    *(".orbstack", ".rd", ".terraform.d/credentials.tfrc.json", ".terraformrc", ".pulumi/credentials.json"),
    *(".databrickscfg", ".wrangler", ".netlify", ".cloudflared", ".kaggle", ".huggingface/token", ".sentryclirc"),
    *(".aliyun", ".bluemix", ".tccli", ".mc", ".minikube", ".talos", ".crc", ".cf", ".chef", ".doppler", ".infisical"),
    *(".railway", ".render", ".supabase/access-token", ".vercel", ".serverlessrc", ".modal.toml", ".ngrok2", ".tsh"),
    *(".sfdx", ".sf", ".snowflake", ".snowsql", ".dbt/profiles.yml", ".ansible/galaxy_token", ".jfrog", ".step"),
    *(".tofurc", ".vagrant.d/data/vagrant_login_token", ".circleci", ".travis", ".expo/state.json", ".passwd-s3fs"),
    # Forges, databases and publishing
    *(".netrc", ".git-credentials", ".git-credential-cache", ".gcm", ".pgpass", ".my.cnf", ".mylogin.cnf"),
    *(".pypirc", ".gem/credentials", ".cargo/credentials", ".cargo/credentials.toml"),
    *(".pub-cache/credentials.json", ".pause", ".stack/upload", ".luarocks/upload_config.lua", ".vsce", ".ovsx"),
    *(".sbt/sonatype_credentials", ".sbt/sonatype_central_credentials", ".sbt/gpg", ".continuum/anaconda-client"),
    *(".anaconda/keyring", ".subversion/auth", ".authinfo", ".mongodb", ".msmtprc"),
    # Agents' CLIs
    *(".claude", ".claude.json", ".codex", ".gemini", ".qwen", ".copilot", ".grok", ".kimi", ".kimi-code", ".vibe"),
    *(".aider", ".aider.conf.yml", ".cursor", ".factory", ".augment", ".cline", ".continue", ".kiro", ".pi", ".env"),
    ".claude.json.backup",
    # Browsers, mail, and shells' histories
    *(".mozilla", ".thunderbird", ".var/app", "snap/firefox", "snap/chromium"),
    *(".bash_history", ".zsh_history", ".python_history", ".psql_history", ".mysql_history"),
    *(".node_repl_history", ".sqlite_history", ".rediscli_history"),
    # macOS. The key chain's files are encrypted, and TLS needs them.
    *("Library/Cookies", "Library/Safari", "Library/Mail", "Library/Messages", "Library/Group Containers"),
)
_IN_CONFIG = (
    *("gh", "hub", "glab-cli", "tea", "git/credentials", "github-copilot", "gcloud", "doctl", "hcloud", "rclone"),
    *("op", "1Password", "Bitwarden", "Bitwarden CLI", "sops", "age", "containers/auth.json", "configstore"),
    *("netlify", ".wrangler", "temporalio", "anthropic", "opencode", "goose", "amp", "Code", "Cursor", "Slack"),
    *("google-chrome", "Google/Chrome", "chromium", "Chromium", "BraveSoftware", "microsoft-edge", "Microsoft Edge"),
    *("vivaldi", "opera", "mozilla", "Firefox", "Arc", "argocd", "stripe", "helm/registry"),
    *("scw", "linode-cli", "exoscale", "openstack", "ngrok", "firebase", "heroku", "turborepo"),
    *("dart/pub-credentials.json", "luarocks/upload_config.lua", "binstar", "graphite", ".jira", "snyk"),
)
_IN_DATA = (
    *("keyrings", "kwalletd", "python_keyring", "opencode", "amp", "kilo", "com.vercel.cli", "fish/fish_history"),
    *("gem/credentials", "atuin", "binstar"),
)
_IN_CACHE = ("huggingface/token", "huggingface/stored_tokens", "git/credential")
_NAMED_BY = (
    *("GNUPGHOME", "PASSWORD_STORE_DIR", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "KUBECONFIG"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR", "DOCKER_CONFIG", "GH_CONFIG_DIR"),
    *("GLAB_CONFIG_DIR", "NETRC", "PGPASSFILE", "SOPS_AGE_KEY_FILE", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XAUTHORITY"),
    *("SSH_AUTH_SOCK", "TEMPORAL_CONFIG_FILE", "TEMPORAL_TLS_CLIENT_KEY_PATH", "AWS_CONFIG_FILE", "HF_TOKEN_PATH"),
    *("TF_CLI_CONFIG_FILE", "REGISTRY_AUTH_FILE", "OCI_CLI_CONFIG_FILE", "RCLONE_CONFIG", "DATABRICKS_CONFIG_FILE"),
)


def named_credentials(env: Mapping[str, str]) -> list[str]:
    return [path for name in _NAMED_BY for path in env.get(name, "").split(":") if path.startswith("/")]


def config_folders(env: Mapping[str, str]) -> list[str]:
    return [".config", "Library/Application Support", env.get("XDG_CONFIG_HOME") or ".config"]


def data_folders(env: Mapping[str, str]) -> list[str]:
    return [".local/share", env.get("XDG_DATA_HOME") or ".local/share"]


def credentials(home: str, env: Mapping[str, str]) -> list[str]:
    """Both the usual place and the one that a variable names, since either may be in use."""
    places = (
        (_IN_HOME, [""]),
        (_IN_CONFIG, config_folders(env)),
        (_IN_DATA, data_folders(env)),
        (_IN_CACHE, [".cache", env.get("XDG_CACHE_HOME") or ".cache"]),
        (("credentials", "credentials.toml"), [env.get("CARGO_HOME") or ".cargo"]),
    )
    usual = [str(PurePosixPath(home, base, name)) for names, bases in places for base in bases for name in names]
    return list(dict.fromkeys([*usual, *named_credentials(env)]))
