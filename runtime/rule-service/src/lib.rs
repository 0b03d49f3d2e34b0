//! Fetches data quality rules from a Talend rule service.
//!
//! The service's calls are undocumented. This takes a list of rules from `GET /rules`, bare or as one page of several
//! under `content`, and then each rule's expression and variables from `GET /rules/{id}`.

use std::time::Duration;

use firesteel_diagnostic::{Error, Result};
use reqwest::{Client, StatusCode, Url};
use serde_json::Value;

const API: &str = "/rulerepository/api/v1";
const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_PAGES: usize = 1000;

pub struct Rule {
    pub id: String,
    pub name: String,
    /// `None` for a rule of the basic mode, whose layout is not known.
    pub expression: Option<String>,
    /// Each with its type, where the service gives one.
    pub variables: Vec<(String, String)>,
}

/// `url` is the application's address, with or without `/rulerepository` or `/rulerepository/api/v1`.
pub fn fetch_rules(url: &str, token: &str) -> Result<Vec<Rule>> {
    // A redirect could take the token elsewhere.
    let client = Client::builder().timeout(TIMEOUT).redirect(reqwest::redirect::Policy::none());
    let base = rules_url(url)?;
    let client = if is_loopback(&base) { client.no_proxy() } else { client };
    let service = Service { client: client.build().map_err(failed)?, base, token };
    tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?.block_on(service.rules())
}

fn rules_url(written: &str) -> Result<Url> {
    let mut url = Url::parse(written).map_err(|cause| failed(format_args!("its URL is not one: {cause}")))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(failed("its URL holds a user or a password, and only a token is taken"));
    }
    if url.scheme() != "https" && !(url.scheme() == "http" && is_loopback(&url)) {
        return Err(failed("its URL must start with https://, so that the token is not sent in the clear"));
    }
    let path = url.path().trim_end_matches('/');
    let root = path.strip_suffix(API).or(path.strip_suffix("/rulerepository")).unwrap_or(path).to_owned();
    url.set_path(&format!("{root}{API}/rules"));
    Ok(url)
}

fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

struct Service<'a> {
    client: Client,
    base: Url,
    token: &'a str,
}

impl Service<'_> {
    async fn rules(&self) -> Result<Vec<Rule>> {
        let mut rules = Vec::new();
        for page in 0..MAX_PAGES {
            let mut url = self.base.clone();
            url.set_query((page > 0).then(|| format!("page={page}")).as_deref());
            let listing = self.get(url).await?;
            for summary in listing
                .as_array()
                .or(listing["content"].as_array())
                .ok_or_else(|| failed("its list of rules has an unknown layout"))?
            {
                rules.push(self.rule(summary["id"].as_str().ok_or_else(|| failed("a rule has no id"))?).await?);
            }
            if listing["last"] != false {
                return Ok(rules);
            }
        }
        Err(failed(format_args!("its list of rules has more than {MAX_PAGES} pages")))
    }

    async fn rule(&self, id: &str) -> Result<Rule> {
        let mut url = self.base.clone();
        url.path_segments_mut().map_err(|()| failed("its URL has no path"))?.push(id);
        let rule = self.get(url).await?;
        let variable =
            |variable: &Value| Some((variable["name"].as_str()?.to_owned(), variable["type"].as_str()?.to_lowercase()));
        let variables = rule["variables"].as_array().into_iter().flatten().filter_map(variable);
        Ok(Rule {
            id: id.into(),
            name: rule["name"].as_str().ok_or_else(|| failed("a rule has no name"))?.into(),
            expression: rule["advancedExpression"]
                .as_str()
                .filter(|expression| !expression.is_empty())
                .map(String::from),
            variables: variables
                .filter(|(_, kind)| ["number", "text", "boolean", "date"].contains(&kind.as_str()))
                .collect(),
        })
    }

    async fn get(&self, url: Url) -> Result<Value> {
        let reply = self.client.get(url.clone()).bearer_auth(self.token).send().await.map_err(failed)?;
        match reply.status() {
            StatusCode::OK => serde_json::from_slice(&reply.bytes().await.map_err(failed)?)
                .map_err(|_| failed(format_args!("{url} does not answer with JSON"))),
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                Err(failed(format_args!("it answers {status}"))
                    .with_help("The token must be valid, and have the permission Rules - View."))
            }
            status => Err(failed(format_args!("{url} answers {status}"))),
        }
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new("RULE_SERVICE_FAILED", format!("Cannot fetch rules from the service: {cause}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_the_url_leads_to_the_rules() {
        for host in ["https://tds.example.com", "https://rules.example.com:19999"] {
            for path in
                ["", "/", "/rulerepository", "/rulerepository/", "/rulerepository/api/v1", "/rulerepository/api/v1/"]
            {
                assert_eq!(
                    rules_url(&format!("{host}{path}")).unwrap().as_str(),
                    format!("{host}/rulerepository/api/v1/rules")
                );
            }
        }
        assert!(rules_url("http://tds.example.com").is_err());
        assert!(
            rules_url("https://user:secret@tds.example.com").is_err_and(|error| !error.message().contains("secret"))
        );
    }
}
