<?php
/**
 * Stored values as trees: what may be sent of them, and how one leaf is changed.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

use stdClass;

defined( 'ABSPATH' ) || exit;

// References, enums and every class but stdClass. A text that only looks like one is refused too.
const NOT_PLAIN    = '/(?:^|[;{}])(?:[rRCE]:[+0-9]|O:[+0-9]+:"(?!stdClass"))/';
const SECRET_WORDS = 'secret|passw|passphrase|token|credential|licen[sc]e|api.?key|webhook';
const SECRET_NAME  = '/' . SECRET_WORDS . '|(?<![a-z])(?:pass|pwd|salt|auth|nonce)(?![a-z])|keys?[^a-z]*$/i';
// A private key, an address with a login or a key, a named secret inside JSON, or one long run of letters and digits.
const SECRET_TEXT = '~-----BEGIN |://[^/\s:@]++:[^/\s@]++@'
	. '|(?:' . SECRET_WORDS . '|(?<![a-z])key)[\w-]{0,30}+(?:\\\\*+"\s*+:\s*+\\\\*+"[^"\\\\]|=[\w%-]{16})'
	. '|^(?!https?:|/)(?=[\w+/=.:-]++$).{0,200}?(?=[a-z]{0,19}[0-9])(?=[0-9]{0,19}[a-z])[a-z0-9]{20}~i';

/**
 * The value of an option or of meta. No object is woken but stdClass, which has no code.
 *
 * @return mixed
 */
function decoded( string $bytes ) {
	if ( ! is_serialized( $bytes ) ) {
		return $bytes;
	}
	if ( 0 === preg_match( NOT_PLAIN, $bytes ) ) {
		// phpcs:ignore Generic.PHP.NoSilencedErrors, WordPress.PHP -- Damaged bytes are refused below.
		$value = @unserialize( $bytes, array( 'allowed_classes' => array( stdClass::class ) ) );
		if ( maybe_serialize( $value ) === $bytes ) {
			return $value;
		}
	}
	throw unreadable();
}

/**
 * Decodes JSON that would be encoded to the same bytes again. The flags are those with which its plugin writes it.
 *
 * @return mixed
 */
function decoded_json( string $bytes, int $flags ) {
	$value = json_decode( $bytes );
	if ( is_scalar( $value ) || null === $value || wp_json_encode( $value, $flags ) !== $bytes ) {
		throw unreadable();
	}
	return $value;
}

/**
 * Refuses to store a value that decoded() would refuse, because undo could not edit it.
 *
 * @param mixed $value What is about to be stored.
 */
function check_readable( $value ): void {
	decoded( (string) maybe_serialize( $value ) );
}

/**
 * Judges a write by the stored bytes. WordPress's own answer is false for a needless write too, and a filter can make it true.
 *
 * @param mixed $before The stored bytes, or null.
 * @param mixed $wanted Likewise.
 * @param mixed $after  Likewise. A sanitizer may have made them differ from both, which the reply then shows.
 */
function require_stored( $before, $wanted, $after ): void {
	if ( $after === $before && $wanted !== $before ) {
		throw refusal( 500, 'db_update_error', 'The value was not stored.' );
	}
}

/** For a value that an edit would change beyond its leaf. */
function unreadable(): Refusal {
	return refusal( 422, 'lit_unreadable', 'It is stored in a form that cannot be written back byte for byte.' );
}

/**
 * What may leave the site: texts, whole numbers and flags. Lists become objects, so that a gap moves no entry.
 *
 * @param mixed $node     Any value.
 * @param bool  $withheld Set if something that could hold text is left out.
 * @return mixed Null for nothing.
 */
function visible( $node, bool &$withheld ) {
	if ( is_array( $node ) || is_object( $node ) ) {
		$children = array();
		foreach ( (array) $node as $name => $child ) {
			if ( is_secret_name( (string) $name ) ) {
				$withheld = $withheld || ! empty( $child );
				continue;
			}
			$children[ $name ] = visible( $child, $withheld );
		}
		return (object) array_filter( $children, static fn ( $child ): bool => null !== $child );
	}
	// A serialized text may hide a secret, and some plugins would wake the objects in it.
	if ( is_string( $node ) && ( ! is_utf8( $node ) || is_serialized( $node ) || 0 !== preg_match( SECRET_TEXT, $node ) ) ) {
		$withheld = true;
		return null;
	}
	return is_float( $node ) ? null : $node;
}

/** Whether a key's value is withheld for its name. That includes names that JSON cannot carry. */
function is_secret_name( string $name ): bool {
	return ! is_utf8( $name ) || false !== strpos( $name, "\0" ) || 0 !== preg_match( SECRET_NAME, $name );
}

/** JSON would carry any other bytes as question marks. */
function is_utf8( string $bytes ): bool {
	return 1 === preg_match( '//u', $bytes );
}

/** Each edit of a request as its path, its old value and its new one. Null stands for a key that is not there. */
function edits_of( array $given ): array {
	$edits = array();
	foreach ( $given as $edit ) {
		$path = $edit['path'] ?? null;
		if ( ! is_array( $path ) || count( $path ) > 32 || array_values( array_filter( $path, 'is_string' ) ) !== $path ) {
			throw refusal( 400, 'lit_invalid', 'Each edit needs a path, as a list of texts.' );
		}
		$edits[] = array( $path, $edit['from'] ?? null, $edit['to'] ?? null );
	}
	return $edits;
}

/**
 * A copy with one node replaced.
 *
 * @param mixed    $node Any value.
 * @param string[] $path From there to the node.
 * @param mixed    $from What the node has to be.
 * @param mixed    $to   What it becomes.
 * @return mixed
 */
function edited( $node, array $path, $from, $to ) {
	if ( ! $path ) {
		// This comes before the comparison, whose outcome would confirm a guess at a secret.
		$withheld = false;
		visible( array( $node, $to ), $withheld );
		if ( $withheld ) {
			throw secret();
		}
		if ( $node !== $from ) {
			throw changed();
		}
		return $to;
	}
	$name = array_shift( $path );
	if ( is_secret_name( $name ) ) {
		throw secret();
	}
	if ( ! is_array( $node ) && ! is_object( $node ) ) {
		throw changed();
	}
	$children = (array) $node;
	// A stored null is refused, because undo could not tell it from a missing key.
	if ( array_key_exists( $name, $children ) && null === $children[ $name ] ) {
		throw unreadable();
	}
	$children[ $name ] = edited( $children[ $name ] ?? null, $path, $from, $to );
	if ( null === $children[ $name ] ) {
		unset( $children[ $name ] );
	}
	return is_object( $node ) ? (object) $children : $children;
}

/** For an edit to or from something that is withheld. */
function secret(): Refusal {
	return refusal( 403, 'lit_secret', 'The value looks like a secret, so it can be edited only in wp-admin.' );
}
