<?php
/**
 * What WordPress's own update data offers, and since when.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

defined( 'ABSPATH' ) || exit;

const OFFERED_SINCE = 'lit_companion_offered_since';

/** The updates on offer, by the plugin's main file or the theme's folder. */
function offers( string $type ): array {
	$offers = get_site_transient( "update_{$type}s" )->response ?? array();
	return array_map( static fn ( $offer ): array => (array) $offer, is_array( $offers ) ? $offers : array() );
}

/** The newest release of WordPress, if the site lacks it. */
function core_offer(): ?string {
	foreach ( get_site_transient( 'update_core' )->updates ?? array() as $offer ) {
		if ( 'upgrade' === ( $offer->response ?? '' ) && version_compare( (string) $offer->current, get_bloginfo( 'version' ), '>' ) ) {
			return (string) $offer->current;
		}
	}
	return null;
}

/** Unless it is forced, it asks only where the data is old, since a new answer may lack what commercial updaters added in wp-admin. */
function ask_for_updates( bool $is_forced ): void {
	$ways = array(
		'update_plugins' => 'wp_update_plugins',
		'update_themes'  => 'wp_update_themes',
		'update_core'    => 'wp_version_check',
	);
	foreach ( $ways as $name => $ask ) {
		$known = get_site_transient( $name );
		if ( ! $is_forced && time() - ( $known->last_checked ?? 0 ) < 12 * HOUR_IN_SECONDS ) {
			continue;
		}
		if ( is_object( $known ) ) {
			// An answer replaces the whole value, so the mark stays only if none comes.
			$known->last_checked   = 0;
			$known->lit_unanswered = true;
			set_site_transient( $name, $known );
		}
		$ask();
	}
}

/** After an update, wp-admin must not offer it again. After an undo, WordPress has to ask anew. */
function note_new_version( array $trial ): void {
	$known = get_site_transient( "update_{$trial['type']}s" );
	if ( is_array( $known->response ?? null ) ) {
		$offered = offers( $trial['type'] )[ $trial['key'] ]['new_version'] ?? null;
		if ( null === $offered ) {
			$known->last_checked = 0;
		} elseif ( version_in( $trial, $trial['live'] ) === (string) $offered ) {
			unset( $known->response[ $trial['key'] ] );
		}
		set_site_transient( "update_{$trial['type']}s", $known );
	}
}

/** When WordPress last had an answer on both plugins and themes. Null if that is not known. */
function offers_checked_at(): ?int {
	$times = array();
	foreach ( array( 'update_plugins', 'update_themes' ) as $name ) {
		$known = get_site_transient( $name );
		if ( ! isset( $known->last_checked, $known->response ) || isset( $known->lit_unanswered ) ) {
			return null;
		}
		$times[] = (int) $known->last_checked;
	}
	return min( $times );
}

/** WordPress knows no release dates, so this notes when each installed version was first seen to have an update. */
function offered_since(): array {
	require_once ABSPATH . 'wp-admin/includes/plugin.php';
	$known = get_site_transient( OFFERED_SINCE ) ?: array();
	$items = array( 'core/wordpress' => array( get_bloginfo( 'version' ), core_offer() ) );
	foreach ( software() as $address => $item ) {
		$items[ $address ] = array( $item['version'], $item['offer'] );
	}
	$since = array();
	foreach ( $items as $address => list( $version, $offer ) ) {
		// WordPress empties its data now and then, which must not make an update young again.
		if ( ( $known[ $address ][0] ?? null ) === $version ) {
			$since[ $address ] = $known[ $address ];
		} elseif ( $offer ) {
			$since[ $address ] = array( $version, time() );
		}
	}
	if ( $since !== $known ) {
		set_site_transient( OFFERED_SINCE, $since, YEAR_IN_SECONDS );
	}
	return array_map( static fn ( array $noted ): int => $noted[1], $since );
}

/** The installed plugins and themes by `type/id`. A request's id is only ever looked up here. */
function software(): array {
	$found  = array();
	$offers = array(
		'plugin' => offers( 'plugin' ),
		'theme'  => offers( 'theme' ),
	);
	foreach ( array( ...installed_plugins(), ...installed_themes() ) as $item ) {
		$offer         = $offers[ $item['type'] ][ $item['key'] ] ?? array();
		$item['offer'] = version_compare( (string) ( $offer['new_version'] ?? '' ), $item['version'], '>' ) ? $offer : array();
		// Of several plugins in one folder, the one that has the update stands for all.
		if ( $item['offer'] || ! isset( $found[ "{$item['type']}/{$item['id']}" ] ) ) {
			$found[ "{$item['type']}/{$item['id']}" ] = $item;
		}
	}
	return $found;
}

/** `key` is WordPress's own name for one, and `live` its folder. */
function installed_plugins(): iterable {
	foreach ( get_plugins() as $file => $plugin ) {
		$top = explode( '/', $file )[0];
		yield array(
			'type'    => 'plugin',
			'id'      => $top === $file ? basename( $file, '.php' ) : $top,
			'key'     => $file,
			'name'    => (string) $plugin['Name'],
			'version' => (string) $plugin['Version'],
			'active'  => is_plugin_active( $file ),
			'live'    => WP_PLUGIN_DIR . "/$top",
		);
	}
}

/** A parent theme counts as active. */
function installed_themes(): iterable {
	foreach ( wp_get_themes() as $theme ) {
		$id = (string) $theme->get_stylesheet();
		yield array(
			'type'    => 'theme',
			'id'      => $id,
			'key'     => $id,
			'name'    => (string) $theme->get( 'Name' ),
			'version' => (string) $theme->get( 'Version' ),
			'active'  => in_array( $id, array( get_stylesheet(), get_template() ), true ),
			'live'    => $theme->get_stylesheet_directory(),
		);
	}
}
