<?php
/**
 * Plugin Name:       Lit Companion
 * Description:       Lets lit-gateway reach the theme's settings, closed fields, editor locks and caches.
 * Version:           1.0.0
 * Requires at least: 6.1
 * Requires PHP:      7.4
 * Update URI:        false
 *
 * It stores nothing of its own, so it has nothing to install or to remove.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

// A site may have it twice, as an ordinary and as a must-use plugin.
if ( ! defined( 'ABSPATH' ) || defined( 'Lit_Companion\VERSION' ) ) {
	return;
}

define( 'Lit_Companion\VERSION', '1.0.0' );

add_action(
	'rest_api_init',
	static function (): void {
		require_once __DIR__ . '/lit-companion-includes/routes.php';
		register_routes();
	}
);
