<?php
/**
 * Fetches the offered package into a trial's work folder. WordPress's upgrader downloads and checks it, but moves nothing.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

use Automatic_Upgrader_Skin;
use Plugin_Upgrader;
use Theme_Upgrader;
use WP_Error;
use WP_Upgrader;

defined( 'ABSPATH' ) || exit;

/** An upgrader as wp-admin would make it, but one that prints nothing. */
function upgrader_of( array $item ): WP_Upgrader {
	require_once ABSPATH . 'wp-admin/includes/class-wp-upgrader.php';
	$upgrader = 'plugin' === $item['type'] ? new Plugin_Upgrader( new Automatic_Upgrader_Skin() ) : new Theme_Upgrader( new Automatic_Upgrader_Skin() );
	// These calls stand in for its init(), which would also schedule a job for core's own backups.
	$upgrader->skin->set_upgrader( $upgrader );
	$upgrader->generic_strings();
	$upgrader->upgrade_strings();
	return $upgrader;
}

/** What WordPress tells the hooks of an update. */
function hook_extra( array $item ): array {
	return array(
		$item['type'] => $item['key'],
		'type'        => $item['type'],
		'action'      => 'update',
	);
}

/** Leaves the new files in `new`. Commercial updaters add their licence in the two filters that run here. */
function fetch_package( array $item, string $work ): void {
	$upgrader = upgrader_of( $item );
	$options  = array(
		'package'                     => $item['offer']['package'],
		'destination'                 => dirname( $item['live'] ),
		'clear_destination'           => true,
		'clear_working'               => true,
		'abort_if_destination_exists' => true,
		'is_multi'                    => false,
		'hook_extra'                  => hook_extra( $item ),
	);
	$package  = apply_filters( 'upgrader_package_options', $options )['package'];
	$file     = unless_failed( $upgrader->download_package( $package, false, hook_extra( $item ) ) );
	$unzipped = unzip_file( $file, "$work/unpacked" );
	if ( $file !== $package ) {
		wp_delete_file( $file );
	}
	unless_failed( $unzipped );
	$top    = array_values( names_in( "$work/unpacked" ) );
	$source = 1 === count( $top ) && is_dir( "$work/unpacked/$top[0]" ) ? "$work/unpacked/$top[0]" : "$work/unpacked";
	unless_failed( $upgrader->check_package( "$source/" ) );
	if ( ! rename( $source, "$work/new" ) ) {
		throw obstacle( 'disk' );
	}
}

/** The version in a folder. A plugin must keep its main file, or WordPress would deactivate it. */
function version_in( array $item, string $folder ): ?string {
	$file = 'plugin' === $item['type'] ? "$folder/" . basename( $item['key'] ) : "$folder/style.css";
	return is_file( $file ) ? get_file_data( $file, array( 'Version' ) )[0] : null;
}

/**
 * Turns an error into a refusal. Addresses are cut from its message, since they may hold a licence key.
 *
 * @param mixed $result Of one of WordPress's functions.
 * @return mixed
 */
function unless_failed( $result ) {
	if ( $result instanceof WP_Error ) {
		$detail = $result->get_error_message() . ' ' . ( is_string( $result->get_error_data() ) ? $result->get_error_data() : '' );
		throw obstacle( 'bad_package', trim( preg_replace( '#\S+://\S+#', '', wp_strip_all_tags( $detail ) ) ) );
	}
	return $result;
}
