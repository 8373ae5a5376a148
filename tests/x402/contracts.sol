// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.26;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ERC3009} from "@openzeppelin/contracts/token/ERC20/extensions/draft-ERC3009.sol";
import {EIP712} from "@openzeppelin/contracts/utils/cryptography/EIP712.sol";

/// OpenZeppelin's EIP-3009 token, which anyone can mint. It signs as Base Sepolia's USDC does.
contract Token is ERC3009 {
    constructor() ERC20("USDC", "USDC") EIP712("USDC", "2") {}

    /// Its code is moved to another address, and its storage is not.
    function name() public pure override returns (string memory) {
        return "USDC";
    }

    function mint(address to, uint256 units) external {
        _mint(to, units);
    }
}

/// The one function of Multicall3 that the facilitator calls. Public networks have that contract at a fixed address.
contract Multicall {
    struct Call {
        address target;
        bytes callData;
    }

    struct Result {
        bool success;
        bytes returnData;
    }

    function tryAggregate(bool, Call[] calldata calls) external payable returns (Result[] memory results) {
        results = new Result[](calls.length);
        for (uint256 i = 0; i < calls.length; i++) {
            (results[i].success, results[i].returnData) = calls[i].target.call(calls[i].callData);
        }
    }
}
