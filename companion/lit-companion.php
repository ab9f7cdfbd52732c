<?php
/**
 * Plugin Name:       Lit Companion
 * Description:       Lets lit-gateway reach the theme's settings, closed fields, editor locks, caches and updates.
 * Version:           1.0.0
 * Requires at least: 6.1
 * Requires PHP:      7.4
 * Update URI:        false
 *
 * It stores nothing but what updates need, and removes that when it is deactivated.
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

add_action(
	'lit_companion_sweep',
	static function (): void {
		require_once __DIR__ . '/lit-companion-includes/updates/kept.php';
		with_update_lock( __NAMESPACE__ . '\sweep' );
	}
);

// WordPress asks for updates twice a day, so their age is known even if the gateway seldom asks.
add_action(
	'wp_update_plugins',
	static function (): void {
		require_once __DIR__ . '/lit-companion-includes/updates/offers.php';
		offered_since();
	},
	PHP_INT_MAX
);

register_deactivation_hook(
	__FILE__,
	static function (): void {
		require_once __DIR__ . '/lit-companion-includes/updates/kept.php';
		require_once __DIR__ . '/lit-companion-includes/updates/offers.php';
		remove_update_files();
		delete_site_transient( OFFERED_SINCE );
	}
);
