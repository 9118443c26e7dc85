//! From a model's name to its wire format and its key.

use genai::adapter::AdapterKind::{self, Anthropic, Gemini, GeminiIx, Ollama, OpenAI, OpenAIResp};

use crate::plan::error::{Error, Result};

#[derive(Debug, PartialEq)]
pub(super) struct Route<'a> {
    pub(super) format: AdapterKind,
    pub(super) name: &'a str,
    pub(super) needs_key: bool,
}

impl<'a> Route<'a> {
    pub(super) fn of(model: &'a str, has_base_url: bool) -> Result<Self> {
        let (format, name) = match model.split_once("::") {
            Some(("anthropic", name)) => (Anthropic, name),
            Some(("openai", name)) => (OpenAI, name),
            Some(("openai_resp", name)) => (OpenAIResp, name),
            Some(("gemini", name)) => (Gemini, name),
            Some(("ollama", name)) => (Ollama, name),
            Some((other, _)) => {
                return Err(Error::validation(format!("there is no provider {other:?}"))
                    .with_hint("use anthropic, openai, openai_resp, gemini or ollama, or give the server's base URL"));
            }
            None if has_base_url => {
                return Ok(Self { format: OpenAI, name: model, needs_key: false });
            }
            None => match AdapterKind::from_model(model) {
                Ok(format @ (Anthropic | OpenAI | OpenAIResp | Gemini | GeminiIx)) => {
                    (format, model)
                }
                _ => (Ollama, model),
            },
        };
        Ok(Self { format, name, needs_key: format != Ollama })
    }

    /// The usual name of the provider's key.
    pub(super) fn key_name(&self) -> Option<&'static str> {
        match self.format {
            Anthropic => Some("ANTHROPIC_API_KEY"),
            OpenAI | OpenAIResp => Some("OPENAI_API_KEY"),
            Gemini | GeminiIx => Some("GEMINI_API_KEY"),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_name_chooses_its_provider() {
        let names = ["claude-sonnet-4-5", "gpt-4o", "gemini-2.5-pro", "qwen3:8b", "deepseek-r1"];
        let routes = names.map(|name| Route::of(name, false).ok().map(|route| route.format));
        assert_eq!(routes, [Anthropic, OpenAI, Gemini, Ollama, Ollama].map(Some));
    }
}
