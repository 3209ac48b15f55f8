//! The OAuth 2 grants that need no browser (RFC 6749).

use base64::prelude::{BASE64_STANDARD, Engine};
use url::form_urlencoded::{Serializer, byte_serialize};

use super::key::mask;
use super::login::{Call, Setback, SignInChannel, answered, outline};
use super::secret::{Matched, Secret};
use super::token::{Carrier, Token, json_of};
use crate::document::Method;
use crate::exchange::{Body, Header, Request};

const OF_THE_GRANT: [&str; 5] = ["grant_type", "refresh_token", "username", "password", "scope"];

pub type FormFields = Vec<(String, String)>;

#[derive(Clone, Default)]
pub struct OAuth {
    pub token_url: String,
    /// `grant_type` and the fields that go with it.
    pub grant: FormFields,
    /// The client's name and password, if they go in the body.
    pub client_fields: FormFields,
    /// If they go in the `Authorization` header.
    pub client_header: Option<String>,
}

/// The `Authorization` header of a client, without its first word.
pub fn basic_client(id: &str, secret: &str) -> String {
    let [id, secret] = [id, secret].map(|text| byte_serialize(text.as_bytes()).collect::<String>());
    BASE64_STANDARD.encode(format!("{id}:{secret}"))
}

impl OAuth {
    pub fn is_refresh_grant(&self) -> bool {
        self.grant.iter().any(|(name, _)| name == "refresh_token")
    }

    /// Uses the refresh token if there is one, since that spares the password.
    pub async fn obtain(
        &self,
        carrier: &Carrier,
        gate: &impl SignInChannel,
        refresh: &mut Option<String>,
    ) -> Result<Token, Setback> {
        if let Some(token) = refresh.clone() {
            let grant = [("grant_type", "refresh_token"), ("refresh_token", &token)];
            let mut grant = grant.map(|(name, value)| (name.to_owned(), value.to_owned())).to_vec();
            // The rest may be what authenticates the client, or says whom the token is for.
            grant.extend(
                self.grant.iter().filter(|(name, _)| !OF_THE_GRANT.contains(&&**name)).cloned(),
            );
            let hide = |words: &str| words.replace(&token, &mask(&["refresh"]));
            match self.ask(&grant, carrier, gate, refresh).await {
                Err(Setback::Refused(_)) if !self.is_refresh_grant() => *refresh = None,
                settled => return settled.map_err(|setback| setback.reworded(hide)),
            }
        }
        self.ask(&self.grant, carrier, gate, refresh).await
    }

    async fn ask(
        &self,
        grant: &[(String, String)],
        carrier: &Carrier,
        gate: &impl SignInChannel,
        refresh: &mut Option<String>,
    ) -> Result<Token, Setback> {
        let asked_at = gate.time();
        let (response, _) = Call::new(self.request(grant)).send(gate).await?;
        let reply = json_of(&response);
        let text = reply["access_token"].as_str().ok_or_else(|| {
            Setback::Refused(format!(
                "the server {}, with no access_token, only {}",
                answered(&response),
                outline(&reply)
            ))
        })?;
        let mut token = Token::new(text, carrier, &reply, asked_at).map_err(Setback::Refused)?;
        if let Some(next) = reply["refresh_token"].as_str() {
            // Of two masks for one text, the first counts.
            let secret = Secret::new(next, &mask(&["refresh"]).into(), Matched::Whole);
            token.companions.splice(..0, secret);
            *refresh = Some(next.to_owned());
        }
        Ok(token)
    }

    fn request(&self, grant: &[(String, String)]) -> Request {
        let form = Serializer::new(String::new())
            .extend_pairs(grant)
            .extend_pairs(&self.client_fields)
            .finish();
        let client = self.client_header.iter().map(|encoded| Header {
            name: "Authorization".into(),
            value: format!("Basic {encoded}"),
        });
        let media_type = "application/x-www-form-urlencoded".into();
        Request {
            method: Method::Post,
            url: self.token_url.clone(),
            headers: client.collect(),
            body: Some(Body { media_type, bytes: form.into(), wire_length: None }),
        }
    }
}
