<?php
/**
 * The routes of updates: list, then prepare, install and accept. Until the last, the rescue in trial.php can take it back.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

use Throwable;
use WP_REST_Request;

defined( 'ABSPATH' ) || exit;

require_once __DIR__ . '/kept.php';
require_once __DIR__ . '/obstacles.php';
require_once __DIR__ . '/offers.php';
require_once __DIR__ . '/packages.php';
require_once __DIR__ . '/pages.php';

/** `rescue` is the SHA-256 of the token, and names the trial. */
function register_update_routes(): void {
	$text    = array(
		'type'     => 'string',
		'required' => true,
	);
	$flag    = array( 'type' => 'boolean' );
	$trial   = array( 'rescue' => $text + array( 'pattern' => '^[0-9a-f]{64}$' ) );
	$prepare = array_fill_keys( array( 'type', 'id', 'from', 'to' ), $text ) + array( 'kept' => $flag );

	route( 'GET', 'updates', 'may_see_updates', 'read_updates', array( 'refresh' => $flag ) );
	route( 'POST', 'updates/prepare', 'may_update', 'prepare_update', $trial + $prepare );
	route( 'POST', 'updates/install', 'may_update', 'install_update', $trial );
	route( 'POST', 'updates/accept', 'may_update', 'accept_update', $trial );
}

/** Where file changes are forbidden, nobody has the right to update, but an administrator should hear why. */
function may_see_updates(): bool {
	return is_multisite() ? current_user_can( 'manage_network_plugins' ) : current_user_can( 'activate_plugins' ) && current_user_can( 'switch_themes' );
}

/** The right for the item's own type is checked later. */
function may_update(): bool {
	return may_see_updates() && ( current_user_can( 'update_plugins' ) || current_user_can( 'update_themes' ) );
}

/** GET updates: every plugin and theme. No package's address leaves the site. */
function read_updates( WP_REST_Request $request ): array {
	require_once ABSPATH . 'wp-admin/includes/admin.php';
	with_update_lock( __NAMESPACE__ . '\sweep', false );
	// It is read before the versions, so that a rescue in between cannot look like an accepted update.
	$trial = current_trial();
	if ( ! $trial ) {
		ask_for_updates( (bool) $request['refresh'] );
	}
	$since    = offered_since();
	$obstacle = site_obstacle();
	$items    = array();
	foreach ( software() as $address => $item ) {
		$items[] = wp_array_slice_assoc( $item, array( 'type', 'id', 'key', 'name', 'version', 'active' ) ) + array(
			'available'      => $item['offer'] ? (string) $item['offer']['new_version'] : null,
			'since'          => $since[ $address ] ?? null,
			'obstacle'       => $obstacle ?? item_obstacle( $item ),
			'offer_obstacle' => $item['offer'] ? offer_obstacle( $item['offer'] ) : null,
			'kept'           => array_map( 'strval', array_keys( kept_files( $item['type'], $item['id'] ) ) ),
			'automatic'      => in_array( $item['key'], (array) get_site_option( "auto_update_{$item['type']}s", array() ), true ),
		);
	}
	$items[] = array(
		'type'      => 'core',
		'id'        => 'wordpress',
		'name'      => 'WordPress',
		'version'   => get_bloginfo( 'version' ),
		'available' => core_offer(),
		'since'     => $since['core/wordpress'] ?? null,
	);
	return array(
		'items'     => $items,
		'checked'   => offers_checked_at(),
		'keep_days' => KEEP_DAYS,
		'trial'     => $trial['rescue'] ?? null,
	);
}

/** POST updates/prepare does all that is slow, and changes nothing that runs. Repeating it is harmless. */
function prepare_update( WP_REST_Request $request ): array {
	require_once ABSPATH . 'wp-admin/includes/admin.php';
	$item = software()[ "{$request['type']}/{$request['id']}" ] ?? null;
	if ( ! $item ) {
		throw forbidden();
	}
	$obstacle = site_obstacle() ?? item_obstacle( $item );
	if ( $obstacle ) {
		throw obstacle( $obstacle );
	}
	make_update_folder();
	$prepare = static function () use ( $item, $request ): bool {
		sweep();
		$trial = current_trial();
		if ( $trial ) {
			return PREPARED === $trial['phase'] && $trial['rescue'] === $request['rescue'];
		}
		begin_trial( $item, $request );
		return true;
	};
	if ( ! with_update_lock( $prepare, false ) ) {
		throw obstacle( 'busy' );
	}
	return pages_to_check( $item ) + array( 'old_code_seconds' => seconds_of_old_code() );
}

/** Only their random names hide the work folders, so the web server must not list this folder. */
function make_update_folder(): void {
	$guards = array(
		'index.php'  => NOT_FOUND_LINE,
		'index.html' => '',
		'.htaccess'  => "<IfModule mod_authz_core.c>\nRequire all denied\n</IfModule>\n",
	);
	foreach ( $guards as $name => $content ) {
		$file = update_folder() . "/$name";
		if ( ! is_file( $file ) && ! ( wp_mkdir_p( update_folder() ) && write_whole( $file, $content ) ) ) {
			throw obstacle( 'disk' );
		}
	}
}

/** For the holder of the lock. The rescue is in place before anything can move. */
function begin_trial( array $item, WP_REST_Request $request ): void {
	$kept = kept_files( $item['type'], $item['id'] )[ $request['to'] ] ?? null;
	if ( $item['version'] !== $request['from'] ) {
		throw changed();
	}
	if ( $request['kept'] ? ! $kept : (string) ( $item['offer']['new_version'] ?? '' ) !== $request['to'] || ! $item['offer'] ) {
		throw obstacle( 'not_offered' );
	}
	if ( ! $request['kept'] && offer_obstacle( $item['offer'] ) ) {
		throw obstacle( offer_obstacle( $item['offer'] ) );
	}
	ignore_user_abort( true );
	function_exists( 'set_time_limit' ) && set_time_limit( 600 );
	sweep_in( TRIAL_SECONDS );
	$work  = update_folder() . '/work-' . bin2hex( random_bytes( 16 ) );
	$trial = wp_array_slice_assoc( $item, array( 'type', 'id', 'key', 'live' ) ) + compact( 'work' ) + wp_array_slice_assoc( $request->get_params(), array( 'from', 'rescue' ) );
	try {
		if ( ! WP_Filesystem() || ! wp_mkdir_p( $work ) ) {
			throw obstacle( 'disk' );
		}
		if ( ! $request['kept'] ) {
			fetch_package( $item, $work );
		} elseif ( ! unpack_folder( $kept, "$work/new" ) ) {
			throw obstacle( 'disk' );
		}
		if ( version_in( $item, "$work/new" ) !== $request['to'] ) {
			throw obstacle( 'other_package' );
		}
		if ( ! pack_folder( $item['live'], "$work/packed.php" ) || ! save_trial( $trial, PREPARED ) || ! put_rescue_file() ) {
			throw obstacle( 'disk' );
		}
	} catch ( Throwable $error ) {
		end_trial( $trial );
		throw $error;
	}
}

/** Writes the must-use file. Its code holds nothing that came from the request. */
function put_rescue_file(): bool {
	$trial_path = var_export( __DIR__ . '/trial.php', true );
	$code       = "<?php\n/**\n * Plugin Name: Lit Rescue\n * Description: Takes a bad update back. It is here only while an update runs.\n */\n\n"
		. "if ( defined( 'ABSPATH' ) && is_readable( $trial_path ) ) {\n\trequire_once $trial_path;\n\tLit_Companion\\guard_trial();\n}\n";
	$is_put     = wp_mkdir_p( WPMU_PLUGIN_DIR ) && write_whole( rescue_file(), $code );
	wp_opcache_invalidate( rescue_file(), true );
	return $is_put;
}

/** POST updates/install swaps the folders. The plugin is never deactivated. */
function install_update( WP_REST_Request $request ): array {
	require_once ABSPATH . 'wp-admin/includes/admin.php';
	$install = static function ( array $trial ): array {
		list( 'live' => $live, 'work' => $work ) = $trial;
		if ( version_in( $trial, $live ) !== $trial['from'] ) {
			throw changed();
		}
		$is_moved = save_trial( $trial, MOVING ) && rename( $live, "$work/old" ) && rename( "$work/new", $live );
		recompile( $live );
		if ( ! $is_moved || ! save_trial( $trial, INSTALLED ) ) {
			take_back( array( 'phase' => MOVING ) + $trial );
			throw obstacle( 'disk' );
		}
		return $trial;
	};
	announce_update( with_trial( $request, PREPARED, $install ) );
	return array( 'phase' => INSTALLED );
}

/** Plugins clear their caches at this action. Core's own listeners would fetch translations, and hold up the check. */
function announce_update( array $item ): void {
	remove_action( 'upgrader_process_complete', array( 'Language_Pack_Upgrader', 'async_upgrade' ), 20 );
	foreach ( array( 'wp_version_check', 'wp_update_plugins', 'wp_update_themes' ) as $listener ) {
		remove_action( 'upgrader_process_complete', $listener );
	}
	'plugin' === $item['type'] ? wp_clean_plugins_cache( false ) : wp_clean_themes_cache( false );
	WP_Filesystem();
	$upgrader         = upgrader_of( $item );
	$upgrader->result = array(
		'destination'        => "{$item['live']}/",
		'destination_name'   => $item['id'],
		'local_destination'  => dirname( $item['live'] ),
		'remote_destination' => "{$item['live']}/",
	);
	try {
		// Listeners know either the form of a single update or that of several.
		do_action( 'upgrader_process_complete', $upgrader, hook_extra( $item ) + array( "{$item['type']}s" => array( $item['key'] ) ) );
	} catch ( Throwable $error ) {
		// The old code has met the new files, which happens in this request only. The gateway judges by the next ones.
		return;
	}
}

/** POST updates/accept ends the trial, and keeps the old files for undo. */
function accept_update( WP_REST_Request $request ): array {
	$accept = static function ( array $trial ): array {
		if ( ! keep( $trial ) ) {
			throw obstacle( 'disk' );
		}
		end_trial( $trial );
		return $trial;
	};
	note_new_version( with_trial( $request, INSTALLED, $accept ) );
	return array( 'phase' => 'accepted' );
}

/** Runs a step under the lock, if the request names the present trial and that is in this phase. */
function with_trial( WP_REST_Request $request, string $phase, callable $step ): array {
	ignore_user_abort( true );
	$done = with_update_lock(
		static function () use ( $request, $phase, $step ): ?array {
			$trial = current_trial();
			$is_it = ! is_abandoned( $trial ) && $phase === $trial['phase'] && hash_equals( $trial['rescue'], $request['rescue'] );
			return $is_it && current_user_can( "update_{$trial['type']}s" ) ? $step( $trial ) : null;
		}
	);
	if ( ! $done ) {
		throw obstacle( 'no_trial' );
	}
	return $done;
}

/** The gateway has the words for each code. */
function obstacle( string $obstacle, string $detail = '' ): Refusal {
	$data = array(
		'obstacle' => $obstacle,
		'detail'   => $detail,
	);
	return refusal( 409, 'lit_obstacle', 'The update cannot be made.', $data );
}
