//! Words for what gives a run its access to an API, and for what takes it away.

use super::Words;
use super::verbs::is_among;

const SIGNING_OUT: [&str; 5] = ["logout", "log out", "signout", "sign out", "logoff"];
const SIGNING_IN: &str = "login logon signin in authenticate auth token session";
const SESSIONS: &str = "session token credential secret apikey";
const RENEWALS: &str = "revoke rotate regenerate invalidate reset";
const SELF: &str = "me self user account profile current my";
const LOCKING_OUT: &str = "deactivate close suspend disable lock ban cancel";
const ACCESS: &str = "auth authentication authorization token jwt session sso saml oauth oidc ldap \
    login password security mfa otp allowlist whitelist firewall ip acl tls ssl port maintenance \
    readonly";
const STANDING: &str = "active inactive activated deactivated enabled disabled locked blocked banned \
    suspended deleted archived status state role admin superuser staff permission scope group expire \
    expiry verified";
const STOPPING: &str = "shutdown restart reboot maintenance halt poweroff seal quit freeze";

impl Words {
    fn says(&self, list: &str) -> bool {
        self.iter().any(|word| is_among(list, word))
    }

    pub fn says_sign_out(&self) -> bool {
        SIGNING_OUT.iter().any(|phrase| self.find(&Self::of(phrase)).is_some())
    }

    pub fn says_sign_in(&self) -> bool {
        self.says(SIGNING_IN)
    }

    pub fn says_session(&self) -> bool {
        self.says(SESSIONS)
    }

    pub fn says_renewal(&self) -> bool {
        self.says(RENEWALS)
    }

    pub fn says_self(&self) -> bool {
        self.says(SELF)
    }

    pub fn says_lock_out(&self) -> bool {
        self.says(LOCKING_OUT)
    }

    pub fn says_stop(&self) -> bool {
        self.says(STOPPING)
    }

    /// Whether a setting of this name could shut the run out, so that it could not put it back.
    pub fn says_access(&self) -> bool {
        self.says(ACCESS)
    }

    /// Whether a member of an account says what it may do, or that it may sign in at all.
    pub fn says_standing(&self) -> bool {
        self.says(STANDING)
    }

    pub fn says_password(&self) -> bool {
        self.says("password passwd")
    }

    /// Whether a field of this name is part of how one signs in.
    pub fn is_sign_in_field(&self) -> bool {
        self.says("password passwd login email") && self.iter().count() <= 2
            || *self == Self::of("username")
    }
}
