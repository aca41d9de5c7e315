//! The names of elements and attributes, by their effect on the text.

use foldhash::HashMap;
use once_cell::race::OnceBox;

/// Longer than any name in this module.
const MAX_NAME_BYTES: usize = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ElementClass {
    /// May occur inside a word.
    Inline,
    /// Inline, but two adjacent links are two words.
    Link,
    /// Separates words.
    Separator,
    LineBreak,
    /// Separates paragraphs, and so n-grams.
    Block,
    /// The content is code.
    Script,
    Style,
    Ruby,
    RubyBase,
    /// The content is a reading of the base text, or the parentheses around one.
    RubyAnnotation,
}

const ELEMENTS: &[(ElementClass, &str)] = &[
    (
        ElementClass::Inline,
        "abbr acronym b bdi bdo big blink cite code data del dfn em font i ins kbd mark nobr s samp \
         small span strike strong sub time tspan tt u var wbr",
    ),
    (ElementClass::Link, "a"),
    (
        ElementClass::Separator,
        "area audio base button canvas col colgroup embed iframe img input label link map meta meter \
         object output param picture progress q select slot source sup svg track video",
    ),
    (ElementClass::LineBreak, "br"),
    (
        ElementClass::Block,
        "address article aside blockquote body caption center dd details dialog dir div dl dt \
         fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup \
         hr html legend li listing main menu nav noframes noscript ol optgroup option p pre search \
         section summary table tbody td template textarea tfoot th thead title tr ul xmp",
    ),
    (ElementClass::Script, "script"),
    (ElementClass::Style, "style"),
    (ElementClass::Ruby, "ruby"),
    (ElementClass::RubyBase, "rb"),
    (ElementClass::RubyAnnotation, "rp rt rtc"),
    // RSS and Atom.
    (
        ElementClass::Block,
        "author category channel content content:encoded description entry feed guid item pubdate \
         rss subtitle",
    ),
    // Word's XML and OpenDocument. Word's other elements are inline: see `classify_element`.
    (ElementClass::Block, "w:p w:tc text:h text:p"),
    (ElementClass::LineBreak, "w:br w:cr text:line-break"),
    (ElementClass::Separator, "w:drawing w:instrtext w:deltext w:pict w:tab"),
    (ElementClass::Inline, "text:span"),
];

/// The attributes that are commonly written without a value.
const BOOLEAN_ATTRIBUTES: &str = "allowfullscreen alt async autofocus autoplay border checked compact \
    contenteditable controls crossorigin declare default defer disabled download draggable \
    formnovalidate hidden inert ismap itemscope loop multiple muted nohref nomodule noresize noshade \
    novalidate nowrap open playsinline popover readonly required reversed sandbox scoped seamless \
    selected spellcheck";

/// Returns `None` for an unknown element.
pub fn classify_element(name: &[u8]) -> Option<ElementClass> {
    static CLASSES: OnceBox<HashMap<&[u8], ElementClass>> = OnceBox::new();
    let classes = CLASSES.get_or_init(|| {
        let entries = ELEMENTS.iter().flat_map(|&(class, names)| {
            names.split_ascii_whitespace().map(move |name| (name.as_bytes(), class))
        });
        Box::new(entries.collect())
    });
    let mut lowercase = [0; MAX_NAME_BYTES];
    lowercase.iter_mut().zip(name).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
    let class = lowercase.get(..name.len()).and_then(|name| classes.get(name)).copied();
    // Word splits a word into runs wherever its formatting or revision changes.
    class.or_else(|| name.starts_with(b"w:").then_some(ElementClass::Inline))
}

/// Returns true if `name`, without a value, is an attribute rather than a word of prose.
pub fn is_boolean_attribute(name: &[u8]) -> bool {
    const PREFIXES: [&[u8]; 7] = [b"data-", b"aria-", b"ng-", b"v-", b"x-", b"_ng", b"amp-"];
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || BOOLEAN_ATTRIBUTES
            .as_bytes()
            .split(|&byte| byte == b' ')
            .any(|known| known.eq_ignore_ascii_case(name))
}
