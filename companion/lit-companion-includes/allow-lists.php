<?php
/**
 * What can be reached, and by whom. Each entry asks for the right that its screen in wp-admin asks for.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

use Throwable;
use WP_Post;

defined( 'ABSPATH' ) || exit;

const CALENDAR_META = array(
	'tribe_events'    => array( '_EventCost', '_EventCurrencySymbol', '_EventCurrencyPosition', '_EventURL' ),
	'tribe_venue'     => array( '_VenueAddress', '_VenueCity', '_VenueZip', '_VenuePhone', '_VenueURL' ),
	'tribe_organizer' => array( '_OrganizerPhone', '_OrganizerEmail', '_OrganizerWebsite' ),
);
const ACF_TEXTS     = array( 'text', 'textarea', 'wysiwyg', 'email', 'url', 'number' );

/** Whether the caller has any screen for editing in wp-admin. */
function may_edit_something(): bool {
	$types = array_merge( array_keys( json_types() ), array_keys( get_post_types() ) );
	return is_user_logged_in() && ( may_customize() || array_filter( $types, __NAMESPACE__ . '\has_screen' ) );
}

/** Both rights are needed for the Customizer's settings. */
function may_customize(): bool {
	return current_user_can( 'customize' ) && current_user_can( 'edit_theme_options' );
}

/** Editors have edit_css too, but no screen on which to use it. */
function may_edit_css(): bool {
	return may_customize() && current_user_can( 'edit_css' );
}

/** The Customizer's own rights and sanitizers for each setting cannot run here, so it takes an unrestricted administrator. */
function may_write_options(): bool {
	return may_customize() && current_user_can( 'manage_options' ) && is_unfiltered();
}

/** Plugins close types at their routes too, as Elementor does its templates. So that route is asked for an empty list. */
function may_list( string $name ): bool {
	static $known = array();
	if ( ! isset( $known[ $name ] ) ) {
		$known[ $name ] = has_screen( $name );
		if ( $known[ $name ] && ! isset( json_types()[ $name ] ) ) {
			$request = new \WP_REST_Request( 'GET', rest_get_route_for_post_type_items( $name ) );
			$request->set_query_params( wp_parse_args( 'context=edit&include=0&_fields=id' ) );
			$known[ $name ] = ! rest_do_request( $request )->is_error();
		}
	}
	return $known[ $name ];
}

/** The types that both wp-admin and core's routes edit as posts, and those of json_types(). */
function has_screen( string $name ): bool {
	$json = json_types()[ $name ] ?? null;
	if ( $json ) {
		return $json['may_list']();
	}
	$type = get_post_type_object( $name );
	return $type && $type->show_ui && $type->show_in_rest && 'attachment' !== $name
		&& $type->get_rest_controller() instanceof \WP_REST_Posts_Controller
		&& current_user_can( $type->cap->edit_posts );
}

/** Whether the caller may edit the post. Its type has to have passed may_list() already. */
function may_edit( WP_Post $post ): bool {
	$json = json_types()[ $post->post_type ] ?? null;
	return $json ? 'publish' === $post->post_status && $json['may_edit']( $post ) : current_user_can( 'edit_post', $post->ID );
}

/** The post types whose content is JSON. `accepts` is what the plugin's own save leaves as it is. */
function json_types(): array {
	$types = array();
	if ( post_type_exists( 'tablepress_table' ) ) {
		$types['tablepress_table'] = array(
			'flags'    => JSON_UNESCAPED_SLASHES,
			'may_list' => static fn (): bool => current_user_can( 'tablepress_list_tables' ),
			'may_edit' => static fn ( WP_Post $post ): bool => '' !== table_id( $post ) && current_user_can( 'tablepress_edit_table', table_id( $post ) ),
			'accepts'  => __NAMESPACE__ . '\passes_kses',
			'name'     => __NAMESPACE__ . '\table_id',
		);
	}
	if ( function_exists( 'wpforms_current_user_can' ) ) {
		$types['wpforms'] = array(
			'flags'    => 0,
			// Not view_forms: WPForms asks for that before REST has read the password, and remembers the answer.
			'may_list' => static fn (): bool => wpforms_current_user_can( 'edit_forms' ),
			'may_edit' => static fn ( WP_Post $post ): bool => wpforms_current_user_can( 'edit_form_single', $post->ID ),
			'accepts'  => static fn ( string $text ): bool => is_unfiltered() || has_no_tags( $text ),
			'name'     => static fn ( WP_Post $post ): string => (string) $post->ID,
			'within'   => '~^(title|content/(fields|settings)/.+)$~', // Not its id, nor what add-ons keep.
		);
	}
	return $types;
}

/** The id in a table's shortcode, which is not that of its post. */
function table_id( WP_Post $post ): string {
	$tables = json_decode( (string) get_option( 'tablepress_tables' ), true );
	return (string) array_search( $post->ID, (array) ( $tables['table_post'] ?? array() ), true );
}

/**
 * The keys of a post's meta that the caller may read. A key with `accepts` can also be written, with texts that pass it,
 * and at the paths that match its `within`.
 *
 * @param WP_Post $post One that the caller may edit.
 * @param array   $meta Its stored meta.
 */
function closed_meta( WP_Post $post, array $meta ): array {
	$plain = array( 'accepts' => __NAMESPACE__ . '\has_no_tags' );
	$rules = array();
	foreach ( CALENDAR_META[ $post->post_type ] ?? array() as $key ) {
		$rules[ $key ] = preg_match( '/URL|Website/', $key ) ? array( 'accepts' => __NAMESPACE__ . '\is_address' ) : $plain;
	}
	$has_pages = is_post_type_viewable( $post->post_type );
	if ( $has_pages && defined( 'RANK_MATH_VERSION' ) && current_user_can( 'rank_math_onpage_general' ) ) {
		$rules += array_fill_keys( array( 'rank_math_title', 'rank_math_description' ), $plain );
	}
	if ( $has_pages && defined( 'WPSEO_VERSION' ) ) {
		$rules += array_fill_keys( array( '_yoast_wpseo_title', '_yoast_wpseo_metadesc' ), $plain );
	}
	if ( ! empty( $meta['_fl_builder_enabled'][0] ) && may_use_beaver_builder( $post ) ) {
		// Its modules print many settings unescaped, so no filter could stand in for this right.
		$layout = array(
			'accepts' => static fn (): bool => is_unfiltered() && apply_filters( 'fl_user_has_unfiltered_html', true ),
			'within'  => '~^\w+/[^/]+/settings/(?!type$)~', // Not which module a node is, nor where it stands.
		);
		$rules += array_fill_keys( array( '_fl_builder_data', '_fl_builder_draft' ), $layout );
	}
	$rules += function_exists( 'acf_get_field_groups' ) ? acf_meta( $post, $meta ) : array();
	// A site can add keys, which are then open to whoever may edit the post.
	$added = (array) apply_filters( 'lit_companion_meta', array(), $post );
	$rule  = array(
		'accepts' => __NAMESPACE__ . '\passes_kses',
		'about'   => array( 'added' => true ),
	);
	return $rules + array_fill_keys( $added, $rule );
}

/**
 * Administrators pass without the builder's own check, since they set its rights anyway.
 *
 * That check can miss them: it lists the roles before REST has read the password, when WooCommerce hides their role.
 */
function may_use_beaver_builder( WP_Post $post ): bool {
	return is_callable( 'FLBuilderUserAccess::current_user_can' ) && is_callable( 'FLBuilderModel::get_post_types' )
		&& ( current_user_can( 'manage_options' ) || \FLBuilderUserAccess::current_user_can( 'builder_access' ) )
		&& in_array( $post->post_type, \FLBuilderModel::get_post_types(), true );
}

/** The saved fields of the groups that ACF shows this caller on this post. ACF stores each field's key under `_NAME`. */
function acf_meta( WP_Post $post, array $meta ): array {
	$rules  = array();
	$groups = null;
	foreach ( array_keys( $meta ) as $key ) {
		$reference = (string) ( $meta[ "_$key" ][0] ?? '' );
		$field     = 0 === strpos( $reference, 'field_' ) ? acf_get_field( $reference ) : false;
		if ( ! $field || 'password' === $field['type'] ) {
			continue;
		}
		$groups ??= acf_get_field_groups( array( 'post_id' => $post->ID ) );
		$chain    = array_merge( array( $field ), array_map( 'acf_get_field', acf_get_field_ancestors( $field ) ) );
		$root     = end( $chain );
		$parents  = array_filter( array_merge( array_column( $groups, 'ID' ), array_column( $groups, 'key' ) ) );
		if ( ! in_array( (string) $root['parent'], array_map( 'strval', $parents ), true ) ) {
			continue;
		}
		$shown = array_map( __NAMESPACE__ . '\acf_as_shown', $chain );
		if ( in_array( null, $shown, true ) ) {
			continue;
		}
		$about = array(
			'acf'   => $root['name'],
			'type'  => $field['type'],
			'label' => implode( ', ', array_reverse( array_column( $chain, 'label' ) ) ),
		);

		$rules[ $key ] = array( 'about' => $about );
		if ( in_array( $field['type'], ACF_TEXTS, true ) && empty( $shown[0]['readonly'] ) && empty( $shown[0]['disabled'] ) ) {
			$rules[ $key ]['accepts']  = static fn ( string $text ): bool => passes_kses( $text, 'acf/allow_unfiltered_html' );
			$rules[ $key ]['validate'] = static fn ( string $text ): bool => (bool) acf_validate_value( $text, $field, 'lit' );
		}
	}
	return $rules;
}

/** Whether any group has a field of this name. */
function is_acf_name( string $key ): bool {
	static $known    = array();
	$known[ $key ] ??= function_exists( 'acf_get_field' ) && ! is_protected_meta( $key ) && acf_get_field( $key );
	return $known[ $key ];
}

/** Null for a field that the site hides from this caller. A filter that fails outside wp-admin hides the field too. */
function acf_as_shown( array $field ): ?array {
	try {
		$shown = acf_prepare_field( $field );
	} catch ( Throwable $error ) {
		return null;
	}
	return is_array( $shown ) ? $shown : null;
}

/** The names of the options that the caller may read. */
function allowed_options(): array {
	$names = array( 'theme_mods_' . get_option( 'stylesheet' ) );
	if ( 'astra' === get_template() ) {
		$names[] = 'astra-settings';
	}
	$added = current_user_can( 'manage_options' ) ? (array) apply_filters( 'lit_companion_options', array() ) : array();
	return array_values( array_unique( array_merge( $names, $added ) ) );
}

/** Whether WordPress lets the caller store any markup. */
function is_unfiltered(): bool {
	return current_user_can( 'unfiltered_html' );
}

/** Whether the caller's markup filter leaves the text as it is. By a plugin's hook, a site can filter everybody. */
function passes_kses( string $text, string $hook = '' ): bool {
	return ( is_unfiltered() && ( ! $hook || apply_filters( $hook, true ) ) ) || wp_kses_post( $text ) === $text;
}

/** For a field that takes no markup from anybody. Some plugins decode entities. */
function has_no_tags( string $text ): bool {
	$decoded = html_entity_decode( $text, ENT_QUOTES | ENT_HTML5 );
	return wp_strip_all_tags( $text ) === trim( $text ) && wp_strip_all_tags( $decoded ) === trim( $decoded );
}

/** For a field that becomes a link's target. */
function is_address( string $text ): bool {
	return false === strpbrk( $text, '<>"\'' ) && wp_kses_bad_protocol( $text, array( 'http', 'https' ) ) === $text;
}
