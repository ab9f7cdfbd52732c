<?php
// The rewrite rules of a network in subdirectories, for PHP's built-in server.
$root = $_SERVER['DOCUMENT_ROOT'];
$path = parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
if (file_exists($root . $path) || !preg_match('#^/[\w-]+(/wp-(?:content|admin|includes)/.*|/[\w-]+\.php)$#', $path, $match)) {
    return false;
}
$file = $root . $match[1] . (str_ends_with($path, '/') ? 'index.php' : '');
if (!str_ends_with($file, '.php')) {
    header("Location: $match[1]");
    return;
}
$_SERVER['PHP_SELF'] = $_SERVER['SCRIPT_NAME'] = substr($file, strlen($root));
chdir(dirname($file));
require $file;
