<?php
/**
 * Why an update cannot be made, or could not be taken back. Each reason is a code, which the gateway puts into words.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

defined( 'ABSPATH' ) || exit;

const MOST_SECONDS_OF_OLD_CODE = 121;

/** What stands in the way of every update. */
function site_obstacle(): ?string {
	if ( ! wp_is_file_mod_allowed( 'capability_update_core' ) ) {
		return 'file_changes_forbidden';
	}
	if ( is_multisite() ) {
		return 'network';
	}
	if ( ! is_writable( WP_CONTENT_DIR ) || 'direct' !== get_filesystem_method() ) {
		return 'not_writable';
	}
	if ( file_exists( WPMU_PLUGIN_DIR ) && ! can_move_into( WPMU_PLUGIN_DIR ) ) {
		return 'no_rescue';
	}
	return seconds_of_old_code() > MOST_SECONDS_OF_OLD_CODE ? 'compiled_code' : null;
}

/** What stands in the way of replacing this item's folder. */
function item_obstacle( array $item ): ?string {
	$live = $item['live'];
	if ( ! current_user_can( "update_{$item['type']}s" ) ) {
		return 'no_right';
	}
	if ( is_link( $live ) || ! is_dir( $live ) || file_exists( "$live/.git" ) || file_exists( "$live/.svn" ) ) {
		return 'not_a_plain_folder';
	}
	if ( ! is_writable( $live ) || ! can_move_into( dirname( $live ) ) ) {
		return 'not_writable';
	}
	return is_loaded_before_rescue( $live ) ? 'loaded_early' : null;
}

/** What stands in the way of the offered version. */
function offer_obstacle( array $offer ): ?string {
	if ( ! is_wp_version_compatible( (string) ( $offer['requires'] ?? '' ) ) || ! is_php_version_compatible( (string) ( $offer['requires_php'] ?? '' ) ) ) {
		return 'incompatible';
	}
	return empty( $offer['package'] ) ? 'no_package' : null;
}

/** Only within one file system is a rename a single step. */
function can_move_into( string $folder ): bool {
	return is_writable( $folder ) && stat( $folder )['dev'] === stat( WP_CONTENT_DIR )['dev'];
}

/** Caches and firewalls run from drop-ins, or before WordPress. A fatal error there would take the rescue with it. */
function is_loaded_before_rescue( string $live ): bool {
	$included = get_included_files();
	// WordPress loads vars.php between the must-use plugins and the others.
	$early = array_slice( $included, 0, (int) array_search( realpath( ABSPATH . WPINC . '/vars.php' ), $included, true ) );
	$own   = realpath( $live ) . DIRECTORY_SEPARATOR;
	foreach ( array( __FILE__, ...$early ) as $file ) {
		if ( 0 === strpos( $file, $own ) ) {
			return true;
		}
	}
	// A page cache may load its plugin for visitors only.
	$drop_in = WP_CONTENT_DIR . '/advanced-cache.php';
	return WP_CACHE && is_file( $drop_in ) && preg_match( '#plugins/' . preg_quote( basename( $live ), '#' ) . '[/\'"]#', (string) file_get_contents( $drop_in ) );
}
