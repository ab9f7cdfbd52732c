"""Real WordPress: Debian's package on MariaDB and PHP's built-in server."""

import base64
import contextlib
import getpass
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from gateway.demo.site import LOGIN_PASSWORD
from tests.support.net import free_port
from tests.support.services import daemon, program

SOURCE = Path("/usr/share/wordpress")
_CONFIG = """<?php
define('DB_NAME', 'wp'); define('DB_USER', 'root'); define('DB_PASSWORD', ''); define('DB_HOST', 'localhost:%s');
define('DB_CHARSET', 'utf8mb4');
define('WP_ENVIRONMENT_TYPE', 'local');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
// One installation serves any host name, so it can be reached directly and through a sidecar.
define('WP_HOME', 'http://' . ($_SERVER['HTTP_HOST'] ?? '127.0.0.1'));
define('WP_SITEURL', WP_HOME);
$table_prefix = 'wp_';
defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
require ABSPATH . 'wp-settings.php';
"""
_INSTALL = """
require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install("Bäckerei & Co's", 'admin', 'admin@site.example', false, '', $args[0]);
update_option('permalink_structure', '/%postname%/');
delete_option('rewrite_rules');
"""


class WordPress:
    def __init__(self, root, port):
        self.root, self.port, self.url = root, port, f"http://127.0.0.1:{port}"

    def php(self, code, *args, prelude=""):
        """Runs code inside WordPress and returns what it returns."""
        encoded = base64.b64encode(json.dumps(args).encode()).decode()
        script = (
            f"<?php {prelude} require '{self.root}/wp-load.php'; $args = json_decode(base64_decode('{encoded}'), true);"
            f'$result = (function ($args) {{ {code} }})($args); echo "\\n", json_encode($result);'
        )
        ran = subprocess.run(["php"], input=script, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return json.loads(ran.stdout.rpartition("\n")[2])

    def add_user(self, role):
        login = f"{role}-{os.urandom(3).hex()}"
        fields = {
            "user_login": login,
            "user_pass": LOGIN_PASSWORD,
            "user_email": f"{login}@site.example",
            "role": role,
        }
        self.php("wp_insert_user($args[0]);", fields)
        return login

    def set_role(self, login, role):
        self.php("get_user_by('login', $args[0])->set_role($args[1]);", login, role)

    def add_password(self, login):
        code = "return WP_Application_Passwords::create_new_application_password(username_exists($args[0]), $args[1])[0];"
        return self.php(code, login, {"name": f"by hand {os.urandom(3).hex()}"})

    def password_names(self, login):
        code = "return array_column(WP_Application_Passwords::get_user_application_passwords(username_exists($args[0])), 'name');"
        return self.php(code, login)

    def save_post(self, author="admin", **fields):
        """As an administrator would in wp-admin: nothing is filtered."""
        code = """kses_remove_filters(); $post = wp_slash($args[1]);
            return isset($post['ID']) ? wp_update_post($post) : wp_insert_post($post + ['post_author' => username_exists($args[0])]);"""
        return self.php(code, author, fields)

    def post(self, post_id):
        return self.php("return get_post($args[0]);", post_id)

    def requests_seen(self):
        return (self.root / "requests.log").stat().st_size


@contextlib.contextmanager
def installed(folder):
    server, install = program("mariadbd", "mariadb-server"), program("mariadb-install-db", "mariadb-server")
    php = program("php", "php-cli php-mysql")
    if not SOURCE.is_dir():
        pytest.skip("needs WordPress (Debian: wordpress wordpress-theme-twentytwentythree)")
    root, socket, port = folder / "www", folder / "db.sock", free_port()
    shutil.copytree(SOURCE, root, ignore=shutil.ignore_patterns(".htaccess", "wp-config.php", "uploads"))
    (root / "wp-config.php").write_text(_CONFIG % socket)
    shutil.copytree(Path(__file__).with_name("wp-content"), root / "wp-content", dirs_exist_ok=True)
    (root / "requests.log").touch()
    database = ["--no-defaults", f"--datadir={folder / 'db'}", f"--user={getpass.getuser()}"]
    subprocess.run(
        [install, *database, "--auth-root-authentication-method=normal"], check=True, capture_output=True
    )
    options = [
        f"--socket={socket}",
        f"--port={port}",
        "--bind-address=127.0.0.1",
        "--innodb-flush-log-at-trx-commit=0",
    ]
    with daemon([server, *database, *options], port, folder / "db.log"):
        subprocess.run(
            ["mariadb", "--no-defaults", "-S", socket, "-u", "root", "-e", "CREATE DATABASE wp"], check=True
        )
        wordpress = WordPress(root, free_port())
        wordpress.php(_INSTALL, LOGIN_PASSWORD, prelude="define('WP_INSTALLING', true);")
        settings = ["-d", "upload_max_filesize=64M", "-d", "post_max_size=64M", "-d", "opcache.enable_cli=1"]
        command = [php, *settings, "-S", f"127.0.0.1:{wordpress.port}", "-t", str(root)]
        with daemon(
            command, wordpress.port, folder / "php.log", env=os.environ | {"PHP_CLI_SERVER_WORKERS": "6"}
        ):
            yield wordpress
