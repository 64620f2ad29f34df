//! Label selectors and node selectors.

use ebbtide_core::model::{Labels, NodeTerm, Requirement, Selector, Test, Text};

use super::mirror;

mirror! {
    pub(super) struct LabelSelector {
        match_labels: Labels,
        match_expressions: Vec<Expression>,
    }

    struct Expression {
        key: Text,
        operator: Text,
        values: Vec<Text>,
    }

    pub(super) struct NodeSelector {
        node_selector_terms: Option<Vec<NodeSelectorTerm>>,
    }

    struct NodeSelectorTerm {
        match_expressions: Vec<Expression>,
        match_fields: Vec<Expression>,
    }
}

impl Expression {
    fn test(&self) -> Option<Test> {
        Test::parse(&self.operator, self.values.clone())
    }

    fn requirement(&self) -> Option<Requirement> {
        Some(Requirement { key: self.key.clone(), test: self.test()? })
    }

    fn has_unknown_operator(&self) -> bool {
        !["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"].contains(&self.operator.as_str())
    }
}

pub(super) fn exactly(labels: &Labels) -> Selector {
    Selector::of(labels.iter().map(|(key, value)| (key.clone(), value.clone())))
}

/// A null selector matches nothing, and so does an invalid one.
pub(super) fn or_nothing(selector: Option<&LabelSelector>) -> Selector {
    selector.and_then(LabelSelector::parse).unwrap_or_else(Selector::nothing)
}

impl LabelSelector {
    pub fn parse(&self) -> Option<Selector> {
        let mut selector = exactly(&self.match_labels);
        for expression in &self.match_expressions {
            selector.0.push(expression.requirement()?);
        }
        Some(selector)
    }

    pub fn has_unknown_operator(&self) -> bool {
        self.match_expressions.iter().any(Expression::has_unknown_operator)
    }
}

impl NodeSelector {
    pub fn terms(&self) -> Vec<NodeTerm> {
        let never = || NodeTerm { labels: Selector::nothing(), name: Vec::new() };
        self.node_selector_terms.iter().flatten().map(|term| term.parse().unwrap_or_else(never)).collect()
    }

    /// The scheduler shows a volume's affinity only the node's labels, so `matchFields` always passes.
    pub fn on_labels(&self) -> Vec<Selector> {
        self.terms().into_iter().map(|term| term.labels).collect()
    }

    /// Whether any term asks about this label.
    pub fn mentions(&self, key: &str) -> bool {
        let mut expressions = self.node_selector_terms.iter().flatten().flat_map(|term| &term.match_expressions);
        expressions.any(|expression| expression.key == key)
    }

    /// Asks about `to` wherever it asked about `from`, unless it lists no value for that. Returns whether it did.
    pub fn rename(&mut self, from: &str, to: &str) -> bool {
        let expressions = self.node_selector_terms.iter_mut().flatten().flat_map(|term| &mut term.match_expressions);
        let about: Vec<_> = expressions.filter(|expression| expression.key == from).collect();
        let lists_values = about.iter().any(|expression| !expression.values.is_empty());
        if lists_values {
            about.into_iter().for_each(|expression| expression.key = to.into());
        }
        lists_values
    }

    /// Makes every term require one of these values too.
    pub fn require(&mut self, key: &str, values: &[Text]) {
        for term in self.node_selector_terms.get_or_insert_with(|| vec![NodeSelectorTerm::default()]) {
            term.match_expressions.push(Expression { key: key.into(), operator: "In".into(), values: values.to_vec() });
        }
    }

    pub fn has_unknown_operator(&self) -> bool {
        let terms = self.node_selector_terms.iter().flatten();
        terms
            .flat_map(|term| term.match_expressions.iter().chain(&term.match_fields))
            .any(Expression::has_unknown_operator)
    }
}

impl NodeSelectorTerm {
    fn parse(&self) -> Option<NodeTerm> {
        if self.match_expressions.is_empty() && self.match_fields.is_empty() {
            return None;
        }
        let on_name =
            |field: &Expression| field.test().filter(|_| field.key == "metadata.name" && field.values.len() == 1);
        Some(NodeTerm {
            labels: Selector(self.match_expressions.iter().map(Expression::requirement).collect::<Option<_>>()?),
            name: self.match_fields.iter().map(on_name).collect::<Option<_>>()?,
        })
    }
}
