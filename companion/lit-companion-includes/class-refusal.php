<?php
/**
 * The one exception.
 *
 * @package Lit_Companion
 */

declare( strict_types = 1 );

namespace Lit_Companion;

use Exception;
use WP_Error;

defined( 'ABSPATH' ) || exit;

/** Carries an error from a check to the route that answers with it. */
final class Refusal extends Exception {
	public WP_Error $error;

	/** The error's data holds its HTTP status. */
	public function __construct( WP_Error $error ) {
		parent::__construct( $error->get_error_message() );
		$this->error = $error;
	}
}
