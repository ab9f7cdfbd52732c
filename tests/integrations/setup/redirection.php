<?php
// What the setup wizard does.
require_once dirname(REDIRECTION_FILE) . '/database/database.php';
Red_Database::get_latest_database()->install();
(new Red_Database_Status())->finish();
