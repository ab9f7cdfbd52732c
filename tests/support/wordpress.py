"""Real WordPress, as `make wordpress` unpacks it, on MariaDB and PHP's built-in server."""

import base64
import contextlib
import getpass
import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from gateway.demo.site import LOGIN_PASSWORD
from tests.support.net import free_port
from tests.support.services import daemon, program

HERE = Path(__file__).parent
DISTINCT_SLUGS = HERE / "plugins" / "distinct-slugs.php"
COMPANION = HERE.parents[1] / "companion" / "lit-companion.php"
SOURCE = Path(os.environ.get("LIT_WORDPRESS", HERE.parents[1] / ".wordpress" / "forky")).resolve()
WP_CONFIG = """<?php
define('DB_NAME', '%(database)s'); define('DB_USER', 'root'); define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:%(socket)s');
define('DB_CHARSET', 'utf8mb4');
define('WP_CONTENT_DIR', __DIR__ . '/wp-content');
define('WP_ENVIRONMENT_TYPE', 'local');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
if (($_SERVER['HTTP_X_FORWARDED_PROTO'] ?? '') === 'https') {
    $_SERVER['HTTPS'] = 'on';
}
$_SERVER['HTTP_HOST'] ??= '%(host)s';
%(address)s
$table_prefix = 'wp_';
require ABSPATH . 'wp-settings.php';
"""
# A single site serves any host name, so it can be reached directly and through a proxy.
_ANY_HOST = """define('WP_HOME', (isset($_SERVER['HTTPS']) ? 'https://' : 'http://') . $_SERVER['HTTP_HOST']);
define('WP_SITEURL', WP_HOME);"""
_NETWORK = "define('MULTISITE', true); define('SUBDOMAIN_INSTALL', false);"
_INSTALL = """
require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install("Bäckerei & Co's", 'admin', 'admin@site.example', false, '', $args[0]);
update_option('permalink_structure', '/%postname%/');
delete_option('rewrite_rules');
"""
_INSTALL_NETWORK = """
require ABSPATH . 'wp-admin/includes/upgrade.php';
foreach ($GLOBALS['wpdb']->tables('ms_global') as $table => $name) { $GLOBALS['wpdb']->$table = $name; }
install_network();
populate_network(1, $_SERVER['HTTP_HOST'], 'admin@site.example', 'Network', '/', false);
"""


class WordPress:
    def __init__(self, root, port, php_command, sql_command):
        self.root, self.port, self.url = root, port, f"http://127.0.0.1:{port}"
        self.env = os.environ | {"WORDPRESS_CONFIG": str(root / "config.php")}
        self._php_command, self._sql_command = php_command, sql_command

    def php(self, code, *args, prelude=""):
        """Runs code inside WordPress and returns what it returns."""
        encoded = base64.b64encode(json.dumps(args).encode()).decode()
        script = (
            f"<?php {prelude} require '{self.root}/wp-load.php'; $args = json_decode(base64_decode('{encoded}'), true);"
            f'$result = (function ($args) {{ {code} }})($args); echo "\\n", json_encode($result);'
        )
        ran = subprocess.run(self._php_command, input=script, env=self.env, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return json.loads(ran.stdout.rpartition("\n")[2])

    def compile_anew(self):
        """PHP can crash in `php` on large plugins that the server has compiled first, as it does after an update."""
        self._php_command = [*self._php_command, "-dopcache.enable_cli=0"]

    def sql(self, statements):
        """The lines of the results. It is much quicker than `php`, and runs none of the site's code."""
        return subprocess.run(
            self._sql_command, input=statements, check=True, capture_output=True, text=True
        ).stdout.splitlines()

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

    def activate(self, main_file):
        """Installs the plugin whose folder has this file."""
        folder = main_file.parent
        (self.root / "wp-content" / "plugins" / folder.name).symlink_to(folder)
        code = """require_once ABSPATH . 'wp-admin/includes/plugin.php'; wp_set_current_user(1);
            return activate_plugin($args[0]);"""
        assert self.php(code, f"{folder.name}/{main_file.name}") is None

    def mails(self):
        log = self.root / "wp-content" / "mail.log"
        return list(map(json.loads, log.read_text().splitlines())) if log.exists() else []

    def switch_companion(self, is_on):
        """As an ordinary plugin. A network has it on all its sites."""
        folder = self.root / "wp-content" / "plugins" / "lit-companion"
        if not folder.exists():
            folder.symlink_to(COMPANION.parent)
        code = """require_once ABSPATH . 'wp-admin/includes/plugin.php';
            return $args[1] ? activate_plugin($args[0], '', is_multisite()) : deactivate_plugins($args[0]);"""
        assert self.php(code, f"{folder.name}/{COMPANION.name}", is_on) is None

    def requests_seen(self):
        return (self.root / "requests.log").stat().st_size

    def add_site(self, slug):
        """Adds a site to a network and returns its URL."""
        code = """$id = wpmu_create_blog($_SERVER['HTTP_HOST'], "/$args[0]/", $args[0], 1, ['public' => 1]);
            delete_blog_option($id, 'rewrite_rules');"""
        self.php(code, slug)
        return f"{self.url}/{slug}"


class Host:
    """Runs any number of sites. They share the database server, WordPress's files and PHP's compiled code."""

    def __init__(self, folder, socket, php):
        self._folder, self._socket, self._numbers = folder, socket, itertools.count()
        (folder / "opcache").mkdir()
        settings = ["upload_max_filesize=64M", "post_max_size=64M", "opcache.enable_cli=1"]
        settings += [f"opcache.file_cache={folder / 'opcache'}", "opcache.revalidate_freq=0"]
        # Room for the real plugins, all at once.
        settings += ["opcache.memory_consumption=512", "opcache.max_accelerated_files=50000"]
        self._php = [php, *(f"-d{setting}" for setting in settings)]

    @contextlib.contextmanager
    def site(self, theme=None, plugins=(), multisite=False, companion=None):
        """`theme` names a folder in wp-content/themes. `plugins` are PHP files, which are always active.

        LIT_COMPANION gives the companion to every site that does not say whether it wants it.
        """
        name = f"site{next(self._numbers)}"
        client = [
            "mariadb",
            "--no-defaults",
            "-S",
            self._socket,
            "-u",
            "root",
            "--skip-column-names",
            "--raw",
        ]
        php = [*self._php, "-dopcache.file_cache_only=1"]
        wordpress = WordPress(self._folder / name, free_port(), php, [*client, name])
        _lay_out(wordpress.root, plugins)
        subprocess.run([*client, "-e", f"CREATE DATABASE {name}"], check=True)
        values = {"database": name, "socket": self._socket, "host": f"127.0.0.1:{wordpress.port}"}
        config = wordpress.root / "config.php"
        config.write_text(WP_CONFIG % (values | {"address": _ANY_HOST}))
        wordpress.php(_INSTALL, LOGIN_PASSWORD, prelude="define('WP_INSTALLING', true);")
        if theme:
            wordpress.php("switch_theme($args[0]);", theme)
        command = [*self._php, "-S", values["host"], "-t", str(wordpress.root)]
        if multisite:
            wordpress.php(_INSTALL_NETWORK, prelude="define('WP_INSTALLING_NETWORK', true);")
            config.write_text(WP_CONFIG % (values | {"address": _NETWORK}))
            command.append(str(HERE / "network-router.php"))
        if os.environ.get("LIT_COMPANION") if companion is None else companion:
            wordpress.switch_companion(True)
        env = wordpress.env | {"PHP_CLI_SERVER_WORKERS": "6"}
        with daemon(command, wordpress.port, wordpress.root / "php.log", env=env):
            yield wordpress


def _lay_out(root, plugins):
    shutil.copytree(HERE / "wp-content", root / "wp-content")
    for shared in [*SOURCE.glob("*.php"), SOURCE / "wp-admin", SOURCE / "wp-includes"]:
        (root / shared.name).symlink_to(shared)
    for theme in SOURCE.glob("wp-content/themes/twenty*"):
        (root / "wp-content" / "themes" / theme.name).symlink_to(theme)
    (root / "wp-content" / "plugins").mkdir(exist_ok=True)
    for plugin in plugins:
        shutil.copy(plugin, root / "wp-content" / "mu-plugins")
    (root / "requests.log").touch()


@contextlib.contextmanager
def host(folder):
    server, install = program("mariadbd", "mariadb-server"), program("mariadb-install-db", "mariadb-server")
    php = program("php", "php-cli php-mysql")
    if not SOURCE.is_dir():
        pytest.skip("needs WordPress (make wordpress)")
    socket, port = folder / "db.sock", free_port()
    database = ["--no-defaults", f"--datadir={folder / 'db'}", f"--user={getpass.getuser()}"]
    # The data is thrown away, so nothing needs to wait for the disk.
    database += ["--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=0", "--debug-no-sync"]
    database += ["--innodb-file-per-table=0", f"--tmpdir={folder}"]
    subprocess.run(
        [install, *database, "--auth-root-authentication-method=normal"], check=True, capture_output=True
    )
    options = [f"--socket={socket}", f"--port={port}", "--bind-address=127.0.0.1"]
    with daemon([server, *database, *options], port, folder / "db.log"):
        yield Host(folder, socket, php)
