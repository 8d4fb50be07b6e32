"""How clients reach sessions."""
