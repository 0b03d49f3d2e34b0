//! Drawing a tree of one-line labels.

use firesteel_diagnostic::recurse;

pub(crate) struct Tree {
    label: String,
    children: Vec<Tree>,
}

impl Tree {
    pub(crate) fn new(label: String, children: Vec<Self>) -> Self {
        Self { label, children }
    }

    pub(crate) fn draw(&self, out: &mut String) {
        self.draw_within(&mut String::new(), out);
    }

    fn draw_within(&self, margin: &mut String, out: &mut String) {
        out.push_str(self.label.trim_end());
        out.push('\n');
        let width = margin.len();
        for (index, child) in self.children.iter().enumerate() {
            let is_last = index + 1 == self.children.len();
            out.push_str(margin);
            out.push_str(if is_last { "└ " } else { "├ " });
            margin.push_str(if is_last { "  " } else { "│ " });
            recurse(|| child.draw_within(margin, out));
            margin.truncate(width);
        }
    }
}
