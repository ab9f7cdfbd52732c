<?php
/**
 * The theme's options, and its Additional CSS.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

use WP_REST_Request;

defined( 'ABSPATH' ) || exit;

/** GET options. No request chooses among them, so no spelling of a name can reach another. */
function read_options(): array {
	$options = array();
	foreach ( allowed_options() as $name ) {
		$withheld = false;
		try {
			$stored   = stored_option( $name ) ?? array();
			$value    = visible( array( $name => $stored ), $withheld )->$name ?? null;
			$defaults = defaults_of( $name, array_diff_key( (array) $stored, (array) $value ) );
			$row      = compact( 'value', 'withheld', 'defaults' );
		} catch ( Refusal $refusal ) {
			if ( 'lit_unreadable' !== $refusal->error->get_error_code() ) {
				throw $refusal;
			}
			$row = array( 'unreadable' => true );
		}
		$options[] = array( 'name' => $name ) + $row;
	}
	return array(
		'options'  => $options,
		'writable' => may_write_options(),
	);
}

/** What visitors get of a setting that is not stored. One that is stored and left out of the reply has no default. */
function defaults_of( string $name, array $left_out ): ?object {
	$withheld = false;
	$is_astra = 'astra-settings' === $name && is_callable( 'Astra_Theme_Options::defaults' );
	return $is_astra ? visible( array_diff_key( \Astra_Theme_Options::defaults(), $left_out ), $withheld ) : null;
}

/** POST options. */
function write_option( WP_REST_Request $request ): array {
	$name = $request['name'];
	if ( ! in_array( $name, allowed_options(), true ) || is_secret_name( $name ) ) {
		throw forbidden();
	}
	$write = static function () use ( $name, $request ): array {
		$stored = stored_option( $name );
		$value  = $stored;
		// No option is created, because undo could empty it but not remove it.
		if ( null === $stored ) {
			throw refusal( 400, 'lit_invalid', 'The option has to be saved once in wp-admin first.' );
		}
		foreach ( edits_of( $request['edits'] ?? array() ) as list( $path, $from, $to ) ) {
			$value = edited( $value, $path, $from, $to );
		}
		// This mod must stay, because WordPress prints whichever post it names as the site's CSS.
		$css_post = static fn ( $mods ) => ( (array) $mods )['custom_css_post_id'] ?? null;
		if ( null === $value || $css_post( $value ) !== $css_post( $stored ) ) {
			throw forbidden();
		}
		check_readable( $value );
		if ( $request['rehearse'] ) {
			return array( 'rehearsed' => true );
		}
		update_option( $name, $value );
		require_stored( maybe_serialize( $stored ), maybe_serialize( $value ), maybe_serialize( stored_option( $name ) ) );
		return read_options();
	};
	return with_locked_option( $name, $write );
}

/**
 * Reads an option from the database, past the cache and the filters by which plugins translate or replace values.
 *
 * @return mixed Null if there is no such option.
 */
function stored_option( string $name ) {
	global $wpdb;
	$row = $wpdb->get_row( $wpdb->prepare( "SELECT option_value FROM $wpdb->options WHERE option_name = %s", $name ) );
	require_database();
	return $row ? decoded( $row->option_value ) : null;
}

/** Runs the write while the option's row is locked. */
function with_locked_option( string $name, callable $write ): array {
	global $wpdb;
	$forget = static function () use ( $name ): void {
		array_map( static fn ( string $key ) => wp_cache_delete( $key, 'options' ), array( $name, 'alloptions', 'notoptions' ) );
	};
	$select = $wpdb->prepare( "SELECT option_id FROM $wpdb->options WHERE option_name = %s FOR UPDATE", $name );
	return with_locked_row( $select, $forget, $write );
}

/** GET css. It is null where a preprocessor keeps a source, which a save would erase. */
function read_css(): array {
	$post   = wp_get_custom_css_post();
	$css    = $post->post_content ?? '';
	$is_css = ! $post || ( 'custom_css' === $post->post_type && '' === $post->post_content_filtered );
	return array(
		'theme' => get_stylesheet(),
		'css'   => $is_css && is_utf8( $css ) ? $css : null,
	);
}

/** POST css. The theme's mods name the post, so their row is the lock even before there is one. */
function write_css( WP_REST_Request $request ): array {
	$write = static function () use ( $request ): array {
		wp_cache_delete( (int) get_theme_mod( 'custom_css_post_id' ), 'posts' );
		$held = read_css();
		if ( null === $held['css'] ) {
			throw unreadable();
		}
		if ( $held['theme'] !== $request['theme'] || hash( 'sha256', $held['css'] ) !== $request['if'] ) {
			throw changed();
		}
		// As the Customizer does, it refuses what could end the style element.
		if ( ! is_unfiltered() || 0 !== preg_match( '~</style|<(/(s(t(yl?)?)?)?)?\z~i', $request['css'] ) ) {
			throw filtered();
		}
		$saved = wp_update_custom_css_post( $request['css'] );
		if ( is_wp_error( $saved ) ) {
			throw new Refusal( $saved );
		}
		return read_css();
	};
	return with_locked_option( 'theme_mods_' . get_option( 'stylesheet' ), $write );
}
