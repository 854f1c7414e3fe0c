//! The findings about one call or text, told as one story.
